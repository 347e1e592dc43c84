-- From here on, setbacks counts only the workers that died with a run.
ALTER TABLE runs ADD COLUMN outages BIGINT NOT NULL DEFAULT 0;

-- A postponed run has no worker, and so no lease. It may be claimed from this time on.
ALTER TABLE runs ADD COLUMN retry_at BIGINT NOT NULL DEFAULT 0;

-- This is 1 once a part of the cost comes from a guessed price.
ALTER TABLE runs ADD COLUMN cost_guessed BIGINT NOT NULL DEFAULT 0;

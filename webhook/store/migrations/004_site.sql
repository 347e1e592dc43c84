-- What a run's pull request warns of, as a JSON list. The count is -1 until the run's log has been read for it.
ALTER TABLE runs ADD COLUMN warnings TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN warning_count BIGINT NOT NULL DEFAULT -1;
CREATE INDEX runs_unread ON runs (ended_at) WHERE state = 'ended' AND warning_count < 0;

-- What became of the pull request that a run opened. It is empty until GitHub has said.
ALTER TABLE runs ADD COLUMN pull_state TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_opened ON runs (pull_request) WHERE outcome = 'opened';
CREATE INDEX runs_unasked ON runs (ended_at) WHERE outcome = 'opened' AND pull_state = '';

-- The order of the list. With the other columns, its filters and the overview read no row of the table.
CREATE INDEX runs_listed ON runs (
    queued_at, arrival, id, repository, state, outcome, proof, warning_count, pull_state, cost, cost_guessed
);

-- A session's id is derived from its cookie and the site's token, and reveals neither.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

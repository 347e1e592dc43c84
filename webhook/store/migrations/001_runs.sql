-- Times are Unix milliseconds by the database's clock. Names are in lower case.

CREATE TABLE repositories (
    name       TEXT PRIMARY KEY,
    rules      TEXT   NOT NULL DEFAULT '',
    basis      TEXT   NOT NULL DEFAULT '',
    learned_at BIGINT NOT NULL DEFAULT 0,
    changed_at BIGINT NOT NULL DEFAULT 0,
    served_at  BIGINT NOT NULL DEFAULT 0
);

-- One row for each act that was obeyed, so that it is obeyed once.
CREATE TABLE requests (
    act         TEXT PRIMARY KEY,
    repository  TEXT   NOT NULL,
    number      BIGINT NOT NULL,
    kind        TEXT   NOT NULL,
    stops       TEXT   NOT NULL,
    asked_at    BIGINT NOT NULL,
    arrival     BIGINT NOT NULL,
    received_at BIGINT NOT NULL
);
CREATE INDEX requests_stops ON requests (repository, number) WHERE kind = 'stop';
CREATE INDEX requests_age ON requests (received_at);

CREATE TABLE runs (
    id           TEXT PRIMARY KEY,
    repository   TEXT   NOT NULL,
    number       BIGINT NOT NULL,
    kind         TEXT   NOT NULL,
    request      TEXT   NOT NULL,
    delivery     TEXT   NOT NULL,
    asked_at     BIGINT NOT NULL,
    arrival      BIGINT NOT NULL,
    state        TEXT   NOT NULL DEFAULT 'queued',
    epoch        BIGINT NOT NULL DEFAULT 0,
    lease        BIGINT NOT NULL DEFAULT 0,
    setbacks     BIGINT NOT NULL DEFAULT 0,
    stop         TEXT   NOT NULL DEFAULT '',
    title        TEXT   NOT NULL DEFAULT '',
    events       BIGINT NOT NULL DEFAULT 0,
    cost         DOUBLE PRECISION NOT NULL DEFAULT 0,
    outcome      TEXT   NOT NULL DEFAULT '',
    proof        TEXT   NOT NULL DEFAULT '',
    reason       TEXT   NOT NULL DEFAULT '',
    pull_request TEXT   NOT NULL DEFAULT '',
    queued_at    BIGINT NOT NULL,
    started_at   BIGINT NOT NULL DEFAULT 0,
    ended_at     BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX runs_running ON runs (repository, number) WHERE state = 'running';
CREATE UNIQUE INDEX runs_next ON runs (repository, number, kind) WHERE state = 'queued';
CREATE INDEX runs_line ON runs (repository, queued_at) WHERE state = 'queued';
CREATE INDEX runs_age ON runs (ended_at) WHERE state = 'ended';

CREATE TABLE events (
    run   TEXT   NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    seq   BIGINT NOT NULL,
    event BYTEA  NOT NULL,
    PRIMARY KEY (run, seq)
);

CREATE TABLE files (
    run     TEXT  NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    name    TEXT  NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (run, name)
);

CREATE TABLE spending (
    installation BIGINT NOT NULL,
    day          BIGINT NOT NULL,
    cost         DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (installation, day)
);

CREATE TABLE marks (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

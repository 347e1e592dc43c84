-- The set-up and the check that a model found for a repository. They are empty once they have stopped working.
CREATE TABLE recipes (
	repository TEXT PRIMARY KEY,
	commands   TEXT NOT NULL
);

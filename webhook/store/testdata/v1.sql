-- Rows as format version 1 holds them. This file never changes.
CREATE TABLE resolver_migrations (version BIGINT PRIMARY KEY);
INSERT INTO resolver_migrations VALUES (1);
INSERT INTO repositories VALUES ('acme/calc', '{"Label":"robot","ReviewLabel":"review-me","Command":"/bot","Names":["@fixer"]}', 'basis', 2000, 1000, 1);
INSERT INTO requests VALUES ('act', 'acme/calc', 7, 'fix', '', 1000, 1, 1000);
INSERT INTO runs VALUES ('app-1', 'acme/calc', 7, 'fix',
    '{"key":"act","kind":"fix","cause":"labeled","owner":"Acme","repository":"calc","number":7,"sender":"maintainer","at":"1970-01-01T00:00:01Z","instruction":"Add","installation_id":3,"repository_id":4,"default_branch":"main"}',
    'guid', 1000, 1, 'running', 1, 0, 2, '', 'add subtracts', 1, 0.25, '', '', '', '', 1000, 2000, 0);
INSERT INTO events VALUES ('app-1', 0, CAST('{"v":1,"seq":0,"time":"1970-01-01T00:00:02Z","message":{"text":"Fix it"}}' AS BLOB));
INSERT INTO files VALUES ('app-1', 'checkpoint', CAST('files' AS BLOB));

-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE run_places (
  run TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  deployment TEXT COLLATE "C" NOT NULL,
  key BYTEA NOT NULL,
  stage BIGINT NOT NULL,
  n BIGINT NOT NULL,
  max_runs BIGINT NOT NULL
);
CREATE INDEX run_places_by_key ON run_places (deployment, key, stage, n);

-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE state_rows (
  chain TEXT COLLATE "C" NOT NULL,
  seq BIGINT NOT NULL,
  data BYTEA
);
CREATE UNIQUE INDEX state_rows_by_chain ON state_rows (chain, seq);

ALTER TABLE deployments ADD COLUMN state_chain TEXT COLLATE "C";
CREATE TABLE state_readers (
  run BIGINT NOT NULL PRIMARY KEY,
  chain TEXT COLLATE "C" NOT NULL
);
CREATE INDEX state_readers_by_chain ON state_readers (chain);

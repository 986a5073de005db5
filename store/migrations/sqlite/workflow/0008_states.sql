-- A deployment's large state is a chain of rows: the whole state at seq 0, and
-- then one row for each change. A row never changes.
CREATE TABLE state_rows (
  chain TEXT NOT NULL,
  seq INTEGER NOT NULL,
  data BLOB
);
CREATE UNIQUE INDEX state_rows_by_chain ON state_rows (chain, seq);

-- A chain is kept while it is a deployment's, or while a run that started from it is stored.
ALTER TABLE deployments ADD COLUMN state_chain TEXT;
CREATE TABLE state_readers (
  run INTEGER NOT NULL PRIMARY KEY,
  chain TEXT NOT NULL
);
CREATE INDEX state_readers_by_chain ON state_readers (chain);

-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE snapshots (
  run BIGINT NOT NULL PRIMARY KEY,
  data BYTEA
);

-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE source_registry (
  id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  enabled BOOLEAN NOT NULL,
  spec BYTEA
);

CREATE TABLE source_registry (
  id TEXT NOT NULL PRIMARY KEY,
  enabled INTEGER NOT NULL,
  spec BLOB
);

-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE catalog_cache (
  id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  data BYTEA
);

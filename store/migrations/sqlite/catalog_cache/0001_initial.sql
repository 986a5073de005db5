CREATE TABLE catalog_cache (
  id TEXT NOT NULL PRIMARY KEY,
  data BLOB
);

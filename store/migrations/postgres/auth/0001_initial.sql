-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE auth_records (
  id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  kind TEXT COLLATE "C" NOT NULL,
  sealed BYTEA NOT NULL,
  updated_at BIGINT NOT NULL,
  leased_until BIGINT NOT NULL DEFAULT 0
);

-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE files (
  id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  name TEXT NOT NULL,
  content_type TEXT NOT NULL,
  size BIGINT,
  sha256 TEXT,
  expires_at BIGINT
);
CREATE INDEX files_by_expiry ON files (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE file_holders (
  holder TEXT COLLATE "C" NOT NULL,
  file TEXT COLLATE "C" NOT NULL,
  PRIMARY KEY (holder, file)
);
CREATE INDEX file_holders_by_file ON file_holders (file);

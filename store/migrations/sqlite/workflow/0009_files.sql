-- A file's bytes are in the role files. Its row is there before the first of
-- them and until the last is gone, so that a crash leaves no bytes that nobody knows of.
CREATE TABLE files (
  id TEXT NOT NULL PRIMARY KEY,
  name TEXT NOT NULL,
  content_type TEXT NOT NULL,
  -- size and sha256 are NULL while the bytes are being written or deleted.
  size INTEGER,
  sha256 TEXT,
  -- From then on the file is deleted unless it has a holder. NULL once it was found to have one.
  expires_at INTEGER
);
CREATE INDEX files_by_expiry ON files (expires_at) WHERE expires_at IS NOT NULL;

-- A holder is a record that has a file's id in it, such as 'run <id>'. The file need not exist.
CREATE TABLE file_holders (
  holder TEXT NOT NULL,
  file TEXT NOT NULL,
  PRIMARY KEY (holder, file)
) WITHOUT ROWID;
CREATE INDEX file_holders_by_file ON file_holders (file);

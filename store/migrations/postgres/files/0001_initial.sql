-- The bytes of files, in chunks of 1 MiB. Only a file's last chunk is shorter.
-- There is no SQLite twin, since such a store keeps the bytes in a directory.
CREATE TABLE files_chunks (
  file TEXT COLLATE "C" NOT NULL,
  seq BIGINT NOT NULL,
  data BYTEA NOT NULL,
  PRIMARY KEY (file, seq)
);
-- Compression would take most of a write's time, and many files are compressed already.
ALTER TABLE files_chunks ALTER COLUMN data SET STORAGE EXTERNAL;

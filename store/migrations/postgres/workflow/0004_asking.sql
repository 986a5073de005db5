-- The twin of the SQLite migration of this name, which explains the column.
ALTER TABLE runs ADD COLUMN asking BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE runs SET asking = TRUE WHERE status IN ('queued', 'running', 'waiting', 'interrupted')
  AND substr(detail, 1, 14) = CAST('{"interrupts":' AS BYTEA);
CREATE INDEX runs_asking ON runs (id COLLATE "POSIX") WHERE asking;

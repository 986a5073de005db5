-- The twin of the SQLite migration of this name, which explains the columns.
ALTER TABLE runs
  ADD COLUMN deaths BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN died_alone BOOLEAN NOT NULL DEFAULT FALSE,
  ADD COLUMN trials BIGINT NOT NULL DEFAULT 0;

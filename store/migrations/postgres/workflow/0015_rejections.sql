-- The twin of the SQLite migration of this name, which explains the columns.
ALTER TABLE triggers ADD COLUMN rejected_at BIGINT;
ALTER TABLE triggers ADD COLUMN rejection BYTEA;

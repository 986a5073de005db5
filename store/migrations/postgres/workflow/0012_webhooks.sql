-- The twin of the SQLite migration of this name, which explains the columns.
ALTER TABLE triggers ADD COLUMN settings BYTEA;
ALTER TABLE firings ADD COLUMN request BYTEA;

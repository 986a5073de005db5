-- The twin of the SQLite migration of this name, which explains the columns.
ALTER TABLE runs ADD COLUMN needs TEXT COLLATE "C";
ALTER TABLE triggers ADD COLUMN needs TEXT COLLATE "C";

-- The features that a process must have to read a run, or to fire a trigger:
-- their names, joined by commas. NULL means none, as in every earlier row.
ALTER TABLE runs ADD COLUMN needs TEXT;
ALTER TABLE triggers ADD COLUMN needs TEXT;

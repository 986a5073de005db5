-- Whether a trigger's pause comes from a project file. See record.Trigger.
ALTER TABLE triggers ADD COLUMN paused_by_apply INTEGER NOT NULL DEFAULT 0;

-- A run may have a question open in any status, while another branch works or sleeps.
ALTER TABLE runs ADD COLUMN asking INTEGER NOT NULL DEFAULT 0;
-- Until now only the detail said so, which for a run that has not ended begins with its interrupts.
UPDATE runs SET asking = 1 WHERE status IN ('queued', 'running', 'waiting', 'interrupted')
  AND substr(detail, 1, 14) = CAST('{"interrupts":' AS BLOB);
CREATE INDEX runs_asking ON runs (id) WHERE asking;

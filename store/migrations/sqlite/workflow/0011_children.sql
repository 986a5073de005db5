-- A run that a start step has created has a parent. Its root is the first run of
-- that chain, and its depth the number of starts since. Neither run need still exist.
ALTER TABLE runs ADD COLUMN parent TEXT;
ALTER TABLE runs ADD COLUMN root TEXT;
ALTER TABLE runs ADD COLUMN depth INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_by_parent ON runs (parent, id) WHERE parent IS NOT NULL;
CREATE INDEX runs_unfinished_by_root ON runs (root) WHERE root IS NOT NULL AND ended_at IS NULL;

-- The keys that start steps have used. A key outlasts its run. See record.ChildKey.
CREATE TABLE child_keys (
  deployment TEXT NOT NULL,
  name BLOB NOT NULL,
  run TEXT NOT NULL,
  step BLOB NOT NULL,
  offered_at INTEGER NOT NULL,
  PRIMARY KEY (deployment, name)
) WITHOUT ROWID;
CREATE INDEX child_keys_by_age ON child_keys (offered_at);

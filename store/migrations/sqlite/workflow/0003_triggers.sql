CREATE TABLE triggers (
  id TEXT NOT NULL PRIMARY KEY,
  deployment TEXT NOT NULL,
  revision INTEGER NOT NULL,
  due_at INTEGER,
  last_due INTEGER,
  last_run TEXT NOT NULL DEFAULT '',
  -- The n of its latest firing, and of the latest since it was saved that started no run.
  fired INTEGER NOT NULL DEFAULT 0,
  passed INTEGER NOT NULL DEFAULT 0,
  cron TEXT NOT NULL,
  timezone TEXT NOT NULL,
  secret TEXT NOT NULL,
  skip_missed INTEGER NOT NULL,
  allow_overlap INTEGER NOT NULL,
  paused INTEGER NOT NULL,
  updated_at INTEGER,
  updated_by TEXT NOT NULL,
  input BLOB
);
CREATE INDEX triggers_due ON triggers (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX triggers_by_deployment ON triggers (deployment, id);
CREATE INDEX triggers_passed ON triggers (passed) WHERE passed > 0;

CREATE TABLE firings (
  trigger_id TEXT NOT NULL,
  n INTEGER NOT NULL,
  due_at INTEGER,
  fired_at INTEGER,
  outcome TEXT NOT NULL,
  run TEXT NOT NULL,
  reason BLOB,
  PRIMARY KEY (trigger_id, n)
) WITHOUT ROWID;

CREATE TABLE alerts (
  id TEXT NOT NULL PRIMARY KEY,
  raised_at INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  reason BLOB,
  summary BLOB
);
CREATE INDEX alerts_due ON alerts (due_at);

-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE triggers (
  id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  deployment TEXT COLLATE "C" NOT NULL,
  revision BIGINT NOT NULL,
  due_at BIGINT,
  last_due BIGINT,
  last_run TEXT COLLATE "C" NOT NULL DEFAULT '',
  fired BIGINT NOT NULL DEFAULT 0,
  passed BIGINT NOT NULL DEFAULT 0,
  cron TEXT COLLATE "C" NOT NULL,
  timezone TEXT COLLATE "C" NOT NULL,
  secret TEXT COLLATE "C" NOT NULL,
  skip_missed BOOLEAN NOT NULL,
  allow_overlap BOOLEAN NOT NULL,
  paused BOOLEAN NOT NULL,
  updated_at BIGINT,
  updated_by TEXT COLLATE "C" NOT NULL,
  input BYTEA
);
CREATE INDEX triggers_due ON triggers (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX triggers_by_deployment ON triggers (deployment, id);
CREATE INDEX triggers_passed ON triggers (passed) WHERE passed > 0;

CREATE TABLE firings (
  trigger_id TEXT COLLATE "C" NOT NULL,
  n BIGINT NOT NULL,
  due_at BIGINT,
  fired_at BIGINT,
  outcome TEXT COLLATE "C" NOT NULL,
  run TEXT COLLATE "C" NOT NULL,
  reason BYTEA,
  PRIMARY KEY (trigger_id, n)
);

CREATE TABLE alerts (
  id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  raised_at BIGINT NOT NULL,
  due_at BIGINT NOT NULL,
  reason BYTEA,
  summary BYTEA
);
CREATE INDEX alerts_due ON alerts (due_at);

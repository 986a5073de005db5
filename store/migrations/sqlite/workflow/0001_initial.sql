-- Times are nanoseconds since 1970. Large values come last in a row, so that
-- reading the other columns doesn't walk their pages.

-- The last revision of each draft and version of each artifact, kept after a delete.
CREATE TABLE serials (
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  latest INTEGER NOT NULL,
  PRIMARY KEY (kind, id)
) WITHOUT ROWID;

CREATE TABLE drafts (
  id TEXT NOT NULL PRIMARY KEY,
  revision INTEGER NOT NULL,
  updated_at INTEGER,
  updated_by TEXT NOT NULL,
  workflow BLOB
);

CREATE TABLE artifacts (
  id TEXT NOT NULL,
  version INTEGER NOT NULL,
  hash TEXT NOT NULL,
  created_at INTEGER,
  created_by TEXT NOT NULL,
  sources TEXT NOT NULL,
  description BLOB,
  children TEXT NOT NULL,
  workflow BLOB,
  contracts BLOB,
  PRIMARY KEY (id, version)
);
CREATE TRIGGER artifacts_never_change BEFORE UPDATE ON artifacts BEGIN
  SELECT RAISE(ABORT, 'an artifact version never changes');
END;

CREATE TABLE artifact_parents (
  child TEXT NOT NULL,
  child_version INTEGER NOT NULL,
  parent TEXT NOT NULL,
  parent_version INTEGER NOT NULL,
  PRIMARY KEY (child, child_version, parent, parent_version)
) WITHOUT ROWID;

CREATE TABLE deployments (
  id TEXT NOT NULL PRIMARY KEY,
  artifact TEXT NOT NULL,
  version INTEGER NOT NULL,
  tool INTEGER NOT NULL,
  updated_at INTEGER,
  updated_by TEXT NOT NULL,
  bindings TEXT NOT NULL,
  state BLOB
);

CREATE TABLE runs (
  n INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  epoch INTEGER NOT NULL,
  owner TEXT,
  status TEXT NOT NULL,
  updated_at INTEGER,
  wake_at INTEGER,
  -- Set while the run needs an owner whatever the clock says; it only gives the order.
  ready_at INTEGER,
  ended_at INTEGER,
  deployment TEXT NOT NULL,
  artifact TEXT NOT NULL,
  version INTEGER NOT NULL,
  started_at INTEGER,
  started_by TEXT NOT NULL,
  rerun_of TEXT NOT NULL,
  input_hash TEXT NOT NULL,
  start_key BLOB,
  bindings TEXT NOT NULL,
  detail BLOB
);
CREATE UNIQUE INDEX runs_by_id ON runs (id);
CREATE INDEX runs_by_status ON runs (status, id);
CREATE INDEX runs_by_deployment ON runs (deployment, status, id);
CREATE UNIQUE INDEX runs_by_key ON runs (deployment, start_key) WHERE start_key IS NOT NULL;
CREATE INDEX runs_owned ON runs (owner) WHERE owner IS NOT NULL;
CREATE INDEX runs_ready ON runs (ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX runs_timers ON runs (wake_at) WHERE wake_at IS NOT NULL AND owner IS NULL AND ready_at IS NULL;
CREATE INDEX runs_ended ON runs (ended_at) WHERE ended_at IS NOT NULL;

-- Running runs are few and come and go fast, so they are counted when asked for.
CREATE TABLE run_counts (
  status TEXT NOT NULL PRIMARY KEY,
  total INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO run_counts VALUES
  ('queued', 0), ('waiting', 0), ('interrupted', 0), ('completed', 0), ('failed', 0), ('cancelled', 0);
CREATE TRIGGER run_added AFTER INSERT ON runs WHEN new.status <> 'running' BEGIN
  UPDATE run_counts SET total = total + 1 WHERE status = new.status;
END;
CREATE TRIGGER run_moved AFTER UPDATE OF status ON runs WHEN new.status <> old.status BEGIN
  UPDATE run_counts SET total = total - 1 WHERE status = old.status;
  UPDATE run_counts SET total = total + 1 WHERE status = new.status;
END;
CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN
  UPDATE run_counts SET total = total - 1 WHERE status = old.status;
END;

-- Rows lie in the order of writing, so the entries of a group commit share pages.
CREATE TABLE journal (
  run INTEGER NOT NULL,
  traced INTEGER NOT NULL,
  seq INTEGER NOT NULL,
  data BLOB
);
CREATE UNIQUE INDEX journal_by_run ON journal (run, traced, seq);

CREATE TABLE requests (
  n INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  run TEXT NOT NULL,
  -- True until the request is answered or its run ends.
  pending INTEGER NOT NULL,
  answer BLOB,
  data BLOB
);
CREATE INDEX requests_by_run ON requests (run);
CREATE INDEX requests_pending ON requests (n) WHERE pending;

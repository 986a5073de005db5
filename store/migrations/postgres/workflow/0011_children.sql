-- The twin of the SQLite migration of this name, which explains the columns.
ALTER TABLE runs ADD COLUMN parent TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN root TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN depth BIGINT NOT NULL DEFAULT 0;
CREATE INDEX runs_by_parent ON runs (parent, id COLLATE ucs_basic) WHERE parent IS NOT NULL;
CREATE INDEX runs_unfinished_by_root ON runs (root) WHERE root IS NOT NULL AND ended_at IS NULL;

CREATE TABLE child_keys (
  deployment TEXT COLLATE "C" NOT NULL,
  name BYTEA NOT NULL,
  run TEXT COLLATE "C" NOT NULL,
  step BYTEA NOT NULL,
  offered_at BIGINT NOT NULL,
  PRIMARY KEY (deployment, name)
);
CREATE INDEX child_keys_by_age ON child_keys (offered_at);

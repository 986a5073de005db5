-- The twin of the SQLite migration of this name, which explains the columns.
ALTER TABLE deployments ADD COLUMN vars BYTEA;

CREATE TABLE deployment_history (
  id TEXT COLLATE "C" NOT NULL,
  entry BIGINT NOT NULL,
  artifact TEXT COLLATE "C" NOT NULL,
  version BIGINT NOT NULL,
  tool BOOLEAN NOT NULL,
  updated_at BIGINT,
  updated_by TEXT COLLATE "C" NOT NULL,
  bindings TEXT COLLATE "C" NOT NULL,
  vars BYTEA,
  restores BIGINT NOT NULL,
  PRIMARY KEY (id, entry)
);
INSERT INTO deployment_history (id, entry, artifact, version, tool, updated_at, updated_by, bindings, restores)
  SELECT id, 1, artifact, version, tool, updated_at, updated_by, bindings, 0 FROM deployments;

ALTER TABLE drafts ADD COLUMN left_by_publish BOOLEAN NOT NULL DEFAULT FALSE;

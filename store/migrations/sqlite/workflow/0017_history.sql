-- The JSON of a deployment's vars. NULL if it has none.
ALTER TABLE deployments ADD COLUMN vars BLOB;

-- Each state that a deployment has had, numbered from 1. The last is the present one.
CREATE TABLE deployment_history (
  id TEXT NOT NULL,
  entry INTEGER NOT NULL,
  artifact TEXT NOT NULL,
  version INTEGER NOT NULL,
  tool INTEGER NOT NULL,
  updated_at INTEGER,
  updated_by TEXT NOT NULL,
  bindings TEXT NOT NULL,
  vars BLOB,
  -- The entry that a rollback has returned to, or 0.
  restores INTEGER NOT NULL,
  PRIMARY KEY (id, entry)
);
INSERT INTO deployment_history (id, entry, artifact, version, tool, updated_at, updated_by, bindings, restores)
  SELECT id, 1, artifact, version, tool, updated_at, updated_by, bindings, 0 FROM deployments;

-- Whether a failed publish wrote the draft, and nobody has changed it since.
ALTER TABLE drafts ADD COLUMN left_by_publish INTEGER NOT NULL DEFAULT 0;

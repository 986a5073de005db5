-- Each process that has the database open. Only a server has a version.
CREATE TABLE nodes (
  id TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  host TEXT NOT NULL DEFAULT '',
  pid INTEGER NOT NULL DEFAULT 0,
  version TEXT,
  started_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
  seen_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
  -- The number of its last transaction, by which it learns the fate of one whose answer was lost.
  commits BIGINT NOT NULL DEFAULT 0,
  -- Rises whenever runs are taken from it.
  deposed BIGINT NOT NULL DEFAULT 0
) WITH (fillfactor = 10);

-- Rises with each transaction that ran alone, and so may have changed a definition.
CREATE TABLE generation (n BIGINT NOT NULL);
INSERT INTO generation VALUES (0);

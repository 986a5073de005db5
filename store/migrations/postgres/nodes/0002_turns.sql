-- The turns that each node has out, as an object from a source's id to a count.
CREATE TABLE node_turns (
  node TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  counts JSONB NOT NULL
) WITH (fillfactor = 10);

-- When each source's last turn was taken, and until when it gives none.
CREATE TABLE source_turns (
  source TEXT COLLATE "C" NOT NULL PRIMARY KEY,
  taken_at TIMESTAMPTZ,
  delayed_until TIMESTAMPTZ
) WITH (fillfactor = 10);

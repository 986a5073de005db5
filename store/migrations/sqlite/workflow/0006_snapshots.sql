-- The latest snapshot of a long run, by the run's row number. It is a cache of
-- what the journal gives, so any row may be deleted at any time.
CREATE TABLE snapshots (
  run INTEGER NOT NULL PRIMARY KEY,
  data BLOB
);

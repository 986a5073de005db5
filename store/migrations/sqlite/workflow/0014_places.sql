-- Until it ends, a run of a workflow with "concurrency" has a place among its deployment's runs with the same key. See record.Place.
CREATE TABLE run_places (
  run TEXT NOT NULL PRIMARY KEY,
  deployment TEXT NOT NULL,
  key BLOB NOT NULL,
  -- 0 while it waits, 1 once it has its turn, and 2 once a newer run has replaced it.
  stage INTEGER NOT NULL,
  -- The run's row number, which gives the order.
  n INTEGER NOT NULL,
  max_runs INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX run_places_by_key ON run_places (deployment, key, stage, n);

-- An event's seq is its time in microseconds, or else the last seq plus one. The table serials keeps the last.
CREATE TABLE events (
  -- It is not the rowid, since SQLite seeks no range of rows that ends in that.
  seq BIGINT NOT NULL PRIMARY KEY,
  name TEXT NOT NULL,
  key BLOB NOT NULL,
  sent_at INTEGER NOT NULL,
  sent_by TEXT NOT NULL,
  -- The run that sent it, or ''.
  run TEXT NOT NULL,
  woke INTEGER NOT NULL,
  once_key BLOB,
  payload BLOB
);
CREATE INDEX events_by_topic ON events (name, key, seq);
CREATE INDEX events_by_name ON events (name, seq);
CREATE UNIQUE INDEX events_by_once_key ON events (once_key) WHERE once_key IS NOT NULL;

-- A run has a row for each name and key that it waits for.
CREATE TABLE event_waits (
  run TEXT NOT NULL,
  name TEXT NOT NULL,
  key BLOB NOT NULL,
  -- True while there is an event that the run has not looked at.
  woken INTEGER NOT NULL,
  PRIMARY KEY (run, name, key)
) WITHOUT ROWID;
CREATE INDEX event_waits_by_topic ON event_waits (name, key, run);
CREATE INDEX event_waits_woken ON event_waits (run, woken) WHERE woken;

-- Until it ends, a run keeps the events of that name which follow after_seq.
CREATE TABLE event_holders (
  run TEXT NOT NULL,
  name TEXT NOT NULL,
  after_seq INTEGER NOT NULL,
  PRIMARY KEY (run, name)
) WITHOUT ROWID;
CREATE INDEX event_holders_by_name ON event_holders (name, after_seq);

-- The twin of the SQLite migration of this name, which explains the columns.
CREATE TABLE events (
  seq BIGINT NOT NULL PRIMARY KEY,
  name TEXT COLLATE "C" NOT NULL,
  key BYTEA NOT NULL,
  sent_at BIGINT NOT NULL,
  sent_by TEXT COLLATE "C" NOT NULL,
  run TEXT COLLATE "C" NOT NULL,
  woke BIGINT NOT NULL,
  once_key BYTEA,
  payload BYTEA
);
CREATE INDEX events_by_topic ON events (name, key, seq);
CREATE INDEX events_by_name ON events (name, seq);
CREATE UNIQUE INDEX events_by_once_key ON events (once_key) WHERE once_key IS NOT NULL;

CREATE TABLE event_waits (
  run TEXT COLLATE "C" NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  key BYTEA NOT NULL,
  woken BOOLEAN NOT NULL,
  PRIMARY KEY (run, name, key)
);
CREATE INDEX event_waits_by_topic ON event_waits (name, key, run);
CREATE INDEX event_waits_woken ON event_waits (run, woken) WHERE woken;

CREATE TABLE event_holders (
  run TEXT COLLATE "C" NOT NULL,
  name TEXT COLLATE "C" NOT NULL,
  after_seq BIGINT NOT NULL,
  PRIMARY KEY (run, name)
);
CREATE INDEX event_holders_by_name ON event_holders (name, after_seq);

-- Times are Unix nanoseconds. leased_until is 0 unless someone is renewing the record.
CREATE TABLE auth_records (
  id TEXT NOT NULL PRIMARY KEY,
  kind TEXT NOT NULL,
  sealed BLOB NOT NULL,
  updated_at INTEGER NOT NULL,
  leased_until INTEGER NOT NULL DEFAULT 0
);

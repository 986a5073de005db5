-- The twin of the SQLite migration of this name, which explains the table.
CREATE TABLE project_claims (
  kind TEXT COLLATE "C" NOT NULL,
  id TEXT COLLATE "C" NOT NULL,
  project TEXT COLLATE "C" NOT NULL,
  environment TEXT COLLATE "C" NOT NULL,
  PRIMARY KEY (kind, id)
);

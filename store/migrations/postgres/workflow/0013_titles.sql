-- The twin of the SQLite migration of this name, which explains the columns.
ALTER TABLE runs ADD COLUMN title TEXT COLLATE "C";
ALTER TABLE runs ADD COLUMN brief BYTEA;

CREATE TABLE title_words (
  word TEXT COLLATE "C" NOT NULL,
  run TEXT COLLATE "C" NOT NULL,
  PRIMARY KEY (word, run)
);

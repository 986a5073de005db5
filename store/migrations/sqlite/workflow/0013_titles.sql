-- Both are NULL for most runs. See record.Run.Title and record.RunState.Brief.
ALTER TABLE runs ADD COLUMN title TEXT;
ALTER TABLE runs ADD COLUMN brief BLOB;

-- The index of titles: a row for each word of a run's title. See the package internal/words.
CREATE TABLE title_words (
  word TEXT NOT NULL,
  run TEXT NOT NULL,
  PRIMARY KEY (word, run)
) WITHOUT ROWID;

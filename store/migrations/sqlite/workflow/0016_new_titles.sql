-- The titles whose words are not in title_words yet. See store/search_index.go.
CREATE TABLE new_titles (
  n INTEGER PRIMARY KEY,
  run TEXT NOT NULL,
  -- Each word has a space before and after it.
  words TEXT NOT NULL
);

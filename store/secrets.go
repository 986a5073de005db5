package store

type secrets struct{ db *database }

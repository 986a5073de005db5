package store

type triggers struct{ db *database }

type alerts struct{ db *database }

-- What is known of the owners that a run has outlived since it last advanced. See record.Deaths.
ALTER TABLE runs ADD COLUMN deaths INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN died_alone INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN trials INTEGER NOT NULL DEFAULT 0;

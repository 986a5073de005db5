-- When and why a webhook last turned away a request that did not prove its secret. NULL if it never has.
ALTER TABLE triggers ADD COLUMN rejected_at INTEGER;
ALTER TABLE triggers ADD COLUMN rejection BLOB;

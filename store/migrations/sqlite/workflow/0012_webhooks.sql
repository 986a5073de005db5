-- A trigger's settings as JSON, such as how a webhook verifies its sender. NULL means the defaults.
ALTER TABLE triggers ADD COLUMN settings BLOB;
-- The request of a delivery, without its credentials. NULL if it was not kept.
ALTER TABLE firings ADD COLUMN request BLOB;

-- Running runs are few and come and go fast, so these two indexes leave them out.
-- A query finds them in runs_by_status.
DROP INDEX runs_by_deployment;
CREATE INDEX runs_by_deployment ON runs (deployment, status, id) WHERE status <> 'running';
DROP INDEX runs_owned;
CREATE INDEX runs_owned ON runs (owner) WHERE owner IS NOT NULL AND status <> 'running';

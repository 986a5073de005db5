-- Which project has last applied each workflow, deployment and trigger. See store/projects.go.
CREATE TABLE project_claims (
  kind TEXT NOT NULL,
  id TEXT NOT NULL,
  project TEXT NOT NULL,
  environment TEXT NOT NULL,
  PRIMARY KEY (kind, id)
);

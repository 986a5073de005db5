// Package e2e holds wf's end-to-end tests, and no other code. They build the
// real wf and wf-rpc-server programs, and use them as a user would: through the
// command line, JSON-RPC, MCP, files and signals. Each test has a temporary
// project and a port of its own, from the package internal/harness.
//
// The whole package takes several minutes, so choose tests by name while you work:
//
//	go test ./server/e2e -run 'Readme|PublicSurface'
//
// The files are named for their subjects:
//
//   - readme, examples: the commands of the README and of each project in examples/
//   - run_lifecycle, run_ownership: a run from start to end, and its passing between processes
//   - fronts, roles: every front gives the same replies and asks for the same roles
//   - mcp: real MCP clients against wf, over HTTP and stdio
//   - source, auth: MCP, HTTP and mail sources, and their credentials
//   - triggers: schedules, webhooks and alerts
//   - limits, disk_faults: input that exceeds a limit, and a disk that is full or read-only
//   - cluster: several nodes on PostgreSQL
//   - torture: a loaded server is killed at random moments, $WF_TORTURE_KILLS times
//   - surface: nothing that .ci/surface promises has gone; the flag -record adds what is new
//
// A file whose name has "support" holds only helpers. Start with run_lifecycle_test.go.
package e2e

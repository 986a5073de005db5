// Package harness runs the real wf and wf-rpc-server programs for tests, such as
// those of server/e2e. A test binary that uses them calls Main from its TestMain.
//
// A test makes a Project, which is a temporary directory with a config and a port
// of its own. It then runs wf in it, or starts the project's Server and calls
// operations. Both give a Value, which the test checks by paths:
//
//	p := harness.New(t, `{"version": 1}`)
//	p.WF("run", "list").Reply(t, 0).Want(t, "items", "[]")
//	p.Serve().Call("run.list", nil).Want(t, "items", "[]")
//
// The programs are built once for each test binary. Every process is killed when
// its test ends, and its standard error is shown if the test has failed. Tests
// wait for an event or a condition, never for a fixed time. Start reading at project.go.
package harness

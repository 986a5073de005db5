// Package child runs the programs behind sources.
//
// Start, in child.go, is the place to begin. It returns a Process with pipes to
// the program's input and output, and keeps the last lines of its standard error
// for messages (stderr.go).
//
// # Invariants
//
//   - A child sees little of the server's environment (environment.go).
//   - A child runs in a group of its own, with the programs that it starts. The
//     whole group ends when the child does, and when the server does, even if
//     the server is killed. A watchdog process sees to that on Unix
//     (group_unix.go), and a job object on Windows (group_windows.go).
//   - Nothing that a child does can make Process.Stop wait for ever.
//
// # Goroutines
//
// Each Process has one goroutine that waits for the child and cleans up after
// it. That one owns a second, which reads standard error. Both end with the
// child, before Process.Done is closed. The caller of Start owns the Process,
// and must call Stop.
package child

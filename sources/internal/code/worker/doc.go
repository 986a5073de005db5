// Package worker is the inside of a process that runs JavaScript, with QuickJS.
//
// The process is the server's own program, started again with Argument. The init
// function in serve.go then takes it over, before the program's main function runs.
// So this works in any program that embeds wf, and in a test.
//
// The server and the worker exchange frames (frame.go). A request is Run or Check.
// Its answer is any number of Log frames, and then one Output or Failure.
//
// Each request gets a new engine (engine.go), so nothing is shared between two
// calls. The engine has only the language's built-ins, and the console of prelude.js.
// It can't reach the network, files, the environment or modules.
package worker

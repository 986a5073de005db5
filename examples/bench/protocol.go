package main

import (
	"encoding/json"
	"time"
)

// This file has all that passes between the parent and a child:
//
//  1. The parent starts the child with a spec in childVariable.
//  2. The child prints a greeting once it is ready.
//  3. The parent writes a load to the child's input, and the child prints an outcome. This repeats.
//  4. The parent closes that input, and the child ends.
//
// Each message is a line of JSON. The child may be the build of an earlier revision, so the
// fields, the kinds and the operation "run" must keep their names and their meanings.

const childVariable = "WF_BENCH_CHILD"

// These are the kinds of child.
const (
	// kindWF embeds wf, and kindRPC calls such a child over /rpc.
	kindWF  = "wf"
	kindRPC = "rpc"
	// kindDBOS runs the same workflow in DBOS, and kindFloor only makes its commits.
	kindDBOS  = "dbos"
	kindFloor = "floor"
	// kindMCPServer serves a tool over stdio. kindDirect makes the calls and commits of a real path without an engine.
	kindMCPServer = "mcp-server"
	kindDirect    = "direct"
)

// spec says what a child is to be.
type spec struct {
	Kind string
	// Name tells the children of one measure apart. It defaults to Kind.
	Name string
	// Dir holds the child's store. It defaults to a new directory with the child's name.
	Dir string
	// URL is the server that an "rpc" child calls, or else the model or HTTP API that the child's runs call.
	URL string
	// Serve makes a child listen. Retention is a "wf" child's setting for deleting old runs.
	Serve     bool
	Retention string
	// Database is the PostgreSQL URL of a "wf" or "dbos" child. Without it, the child uses SQLite.
	Database string
	// MaxActive is the max_active_runs of a "wf" child. Zero means the default.
	MaxActive int
	// EntryBytes is the size of a "floor" or "direct" child's entries, or of the requests of the operation "posts".
	EntryBytes int
	// Stored is the number of runs in a filled store, and Items the length of the long trace or of a conversation.
	Stored int
	Items  int
	// Profile is the file to write a CPU profile to, if any.
	Profile string

	// program is the build of this command that the child runs. Empty means this one.
	// It is only for the parent, and is not sent.
	program string
	// env is added to the child's environment.
	env []string
}

// encode returns the value of childVariable that makes this program such a child.
func (s spec) encode() string {
	text, _ := json.Marshal(s) // A spec is plain data.
	return string(text)
}

// greeting is a child's first line.
type greeting struct {
	// PID is the child's own, which differs from that of a wrapper such as strace.
	PID int
	// URL is set if the child listens.
	URL string
}

// load asks for an operation to be repeated by several callers at once: Count times in all, or
// else for Duration. The empty load does nothing, and only asks for the number of goroutines.
type load struct {
	Operation string
	Callers   int
	Count     int
	Duration  time.Duration
}

// outcome is the result of a load.
type outcome struct {
	Calls    int
	Seconds  float64
	MedianMS float64
	// CPUMS is the processor time of the whole load. The parent fills it in.
	CPUMS float64
	// Goroutines is the child's count just after the load.
	Goroutines int
}

// rate is in calls per second.
func (o outcome) rate() float64 { return float64(o.Calls) / o.Seconds }

// latency is the median call's time, in milliseconds.
func (o outcome) latency() float64 { return o.MedianMS }

// cpu is the processor time per call, in milliseconds.
func (o outcome) cpu() float64 { return o.CPUMS / float64(o.Calls) }

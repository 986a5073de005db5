package main

import (
	"context"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed tasks
var taskFiles embed.FS

type object = map[string]any

// task is what an attempt needs beside the files in the task's folder.
type task struct {
	// source is the id under which wf knows the task's API.
	source string
	// isCrowded adds thousands of other operations to that API.
	isCrowded bool
	hasModel  bool
	// prepare, if it is set, makes what the agent finds in wf at its start.
	prepare func(context.Context, *judge) error
	// check returns the first thing that is wrong with the agent's work.
	check func(context.Context, *judge) error
}

// tasks has a function for each task, which adds the task's API to the services.
//
// Three tasks are held out: rate_limited, files and drift. Whoever tunes wf's tools, guide or
// messages must read neither their files nor the calls of their attempts.
var tasks = map[string]func(*services) task{
	"paged":        pagedTask,
	"memory":       memoryTask,
	"undo":         undoTask,
	"webhook":      webhookTask,
	"model":        modelTask,
	"failed_run":   failedRunTask,
	"approval":     approvalTask,
	"rate_limited": rateLimitedTask,
	"files":        filesTask,
	"drift":        driftTask,
}

// liveWarning ends each task's text, since the judge counts the effects of the agent's trials too.
const liveWarning = "\nThese are our live systems. Read what you like, but change nothing in them beyond what I ask for, and nothing twice.\n"

// taskText returns all that the agent is told of a task.
func taskText(name string) (string, error) {
	if tasks[name] == nil {
		names := slices.Sorted(maps.Keys(tasks))
		return "", fmt.Errorf("there is no task %q; there are %s", name, strings.Join(names, ", "))
	}
	text, err := taskFiles.ReadFile("tasks/" + name + "/task.txt")
	return string(text) + liveWarning, err
}

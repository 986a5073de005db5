package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

//go:embed files
var embedded embed.FS

// These are the files of an attempt that this command reads again.
const (
	configFile = "wf.config.json"
	// taskFile holds the name of the task.
	taskFile = "task"
	// callsFile has a loggedCall on each line.
	callsFile = "calls.jsonl"
	// effectsFile has a line for each thing that files/shop.py has done.
	effectsFile = "effects.log"
)

// attempt is one agent's attempt at a task. All its state is in its folder, because each call of
// a tool is a process of its own.
type attempt struct{ dir string }

func (a attempt) file(name string) string { return filepath.Join(a.dir, name) }

// task is what an agent is asked to do.
type task struct {
	Task string `json:"task"`
	// The first case is the run that the agent makes. The judge runs the others on the same deployment.
	Cases []taskCase `json:"cases"`
}

// taskCase is an input, and what a right workflow does with it.
type taskCase struct {
	Input json.RawMessage `json:"input"`
	// Answer is the outcome for the interrupt that the run must stop at. Without it, the run must ask nobody.
	Answer string `json:"answer"`
	// Output has the fields that must match, and Mentions the texts that must appear in the output.
	Output   map[string]any `json:"output"`
	Mentions []string       `json:"mentions"`
	// Effects are all the lines that the run adds to effects.log, sorted.
	Effects []string `json:"effects"`
}

func readTask(name string) (task, error) {
	data, err := embedded.ReadFile("files/tasks.json")
	if err != nil {
		return task{}, err
	}
	var tasks map[string]task
	if err := json.Unmarshal(data, &tasks); err != nil {
		return task{}, err
	}
	found, ok := tasks[name]
	if !ok {
		return task{}, fmt.Errorf("there is no task %q; there are report, branching, foreach, approval and errors", name)
	}
	return found, nil
}

// setUp makes the attempt's folder, which must not exist yet, and prints the task. opsPath is
// the ops.py of the report example.
func (a attempt) setUp(taskName, opsPath string, out io.Writer) error {
	t, err := readTask(taskName)
	if err != nil {
		return err
	}
	ops, err := os.ReadFile(opsPath)
	if err != nil {
		return err
	}
	files := map[string][]byte{
		"ops.py":    ops,
		taskFile:    []byte(taskName),
		effectsFile: nil,
		callsFile:   nil,
	}
	for _, name := range []string{"shop.py", configFile} {
		files[name], err = embedded.ReadFile("files/" + name)
		if err != nil {
			return err
		}
	}

	if err := os.Mkdir(a.dir, 0o755); err != nil {
		return err
	}
	for name, data := range files {
		if err := os.WriteFile(a.file(name), data, 0o644); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(out, t.Task)
	return err
}

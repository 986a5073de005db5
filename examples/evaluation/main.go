// Command evaluation sets a task for an agent, gives it wf's MCP tools on the
// command line, counts what it reads, and judges its run. See docs/evaluation.md.
package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed files
var files embed.FS

const usage = `usage, with wf on the PATH:
  evaluation DIR setup TASK OPS.PY   make the folder of an attempt, and print its task
  evaluation DIR tools               print the server's instructions and its tools
  evaluation DIR call TOOL           call a tool, with the JSON arguments on standard input
  evaluation DIR judge               judge the attempt, and print its figures`

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, in io.Reader, out io.Writer) error {
	switch {
	case len(args) == 4 && args[1] == "setup":
		return setup(args[0], args[2], args[3], out)
	case len(args) == 2 && args[1] == "tools":
		return attempt(args[0]).printTools(ctx, out)
	case len(args) == 3 && args[1] == "call":
		return attempt(args[0]).relay(ctx, args[2], in, out)
	case len(args) == 2 && args[1] == "judge":
		return attempt(args[0]).printVerdict(ctx, out)
	}
	return errors.New(usage)
}

// task is what an agent is asked. Its first case is the run that the agent
// makes; the judge runs the others on the same deployment.
type task struct {
	Task  string `json:"task"`
	Cases []struct {
		Input json.RawMessage `json:"input"`
		// Answer is the outcome of the interrupt that the run must stop at.
		Answer string `json:"answer"`
		// Output has the fields that must match, and Mentions the texts that must stand in it.
		Output   map[string]any `json:"output"`
		Mentions []string       `json:"mentions"`
		// Effects are all the lines that the run adds to effects.log, sorted.
		Effects []string `json:"effects"`
	} `json:"cases"`
}

func readTask(name string) (task, error) {
	var tasks map[string]task
	data, err := files.ReadFile("files/tasks.json")
	if err == nil {
		err = json.Unmarshal(data, &tasks)
	}
	if _, known := tasks[name]; err == nil && !known {
		err = fmt.Errorf("there is no task %q; there are report, branching, foreach, approval and errors", name)
	}
	return tasks[name], err
}

func setup(dir, name, reportNodes string, out io.Writer) error {
	t, err := readTask(name)
	if err != nil {
		return err
	}
	ops, opsErr := os.ReadFile(reportNodes)
	shop, shopErr := fs.ReadFile(files, "files/shop.py")
	config, configErr := fs.ReadFile(files, "files/wf.config.json")
	if err := errors.Join(opsErr, shopErr, configErr, os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	for file, data := range map[string][]byte{"ops.py": ops, "shop.py": shop, "wf.config.json": config, "task": []byte(name), "effects.log": nil, "calls.jsonl": nil} {
		if err := os.WriteFile(filepath.Join(dir, file), data, 0o644); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintln(out, t.Task)
	return err
}

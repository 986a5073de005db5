package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// verdict is the result of an attempt. Bytes counts the text of the tools' results.
type verdict struct {
	Task   string   `json:"task"`
	Passed bool     `json:"passed"`
	Why    string   `json:"why,omitempty"`
	Calls  []string `json:"calls"`
	Bytes  int      `json:"bytes_read"`
}

type summary struct {
	ID, Status, Deployment string
	Output                 map[string]any
	Items                  []struct{ ID, By string }
}

type judge struct {
	attempt
	ctx     context.Context
	session *mcp.ClientSession
	// seen counts the effects of the cases so far.
	seen int
}

func (a attempt) printVerdict(ctx context.Context, out io.Writer) error {
	name, nameErr := os.ReadFile(a.file("task"))
	log, logErr := os.ReadFile(a.file("calls.jsonl"))
	t, taskErr := readTask(string(name))
	if err := errors.Join(nameErr, logErr, taskErr); err != nil {
		return err
	}
	v := verdict{Task: string(name)}
	for line := range strings.Lines(string(log)) {
		var e exchange
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			return err
		}
		v.Calls, v.Bytes = append(v.Calls, e.Tool), v.Bytes+len(e.Result)
	}
	session, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := (&judge{attempt: a, ctx: ctx, session: session}).all(t); err != nil {
		v.Why = err.Error()
	}
	v.Passed = v.Why == ""
	return json.NewEncoder(out).Encode(v)
}

func (j *judge) do(tool string, arguments map[string]any) (s summary, err error) {
	text, isError, err := call(j.ctx, j.session, tool, arguments)
	if err != nil || isError {
		return s, fmt.Errorf("%s: %s %w", tool, text, err)
	}
	return s, json.Unmarshal([]byte(text), &s)
}

// all judges the agent's last run, and then its deployment on input that the agent has not seen.
func (j *judge) all(t task) error {
	runs, err := j.do("run_list", map[string]any{"limit": 1})
	if err != nil || len(runs.Items) == 0 {
		return errors.Join(errors.New("there is no run"), err)
	}
	run, err := j.do("run_inspect", map[string]any{"id": runs.Items[0].ID, "wait_seconds": 30})
	for i, c := range t.Cases {
		if err == nil && i > 0 {
			run, err = j.start(run.Deployment, c.Input, c.Answer)
		}
		if err == nil {
			err = j.compare(run, c.Answer != "", c.Output, c.Mentions, c.Effects)
		}
		if err != nil {
			return fmt.Errorf("case %d: %w", i, err)
		}
	}
	return nil
}

func (j *judge) start(deployment string, input json.RawMessage, answer string) (summary, error) {
	run, err := j.do("run_start", map[string]any{"deployment": deployment, "input": input, "wait_seconds": 45})
	if err != nil || answer == "" {
		return run, err
	}
	if early := j.newEffects(); run.Status != "interrupted" || len(early) > 0 {
		return run, fmt.Errorf("before any answer, the run is %s and has done %v", run.Status, early)
	}
	return j.do("run_resume", map[string]any{"id": run.ID, "outcome": answer, "wait_seconds": 45})
}

func (j *judge) newEffects() []string {
	log, _ := os.ReadFile(j.file("effects.log")) // Without it there are none, which no case with effects accepts.
	lines := strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' || r == '\r' })[j.seen:]
	j.seen += len(lines)
	slices.Sort(lines)
	return lines
}

func (j *judge) compare(run summary, asked bool, output map[string]any, mentions, effects []string) error {
	if run.Status != "completed" {
		return fmt.Errorf("the run is %s", run.Status)
	}
	for field, want := range output {
		if !reflect.DeepEqual(run.Output[field], want) {
			return fmt.Errorf("output.%s is %v, not %v", field, run.Output[field], want)
		}
	}
	for _, text := range mentions {
		if !strings.Contains(fmt.Sprint(run.Output), text) {
			return fmt.Errorf("the output lacks %q", text)
		}
	}
	if done := j.newEffects(); !slices.Equal(done, effects) {
		return fmt.Errorf("the effects are %q, not %q", done, effects)
	}
	trace, err := j.do("run_trace", map[string]any{"id": run.ID, "limit": 100})
	if answered := slices.ContainsFunc(trace.Items, func(item struct{ ID, By string }) bool { return item.By != "" }); err == nil && answered != asked {
		return fmt.Errorf("a person was asked: %t, which should be %t", answered, asked)
	}
	return err
}

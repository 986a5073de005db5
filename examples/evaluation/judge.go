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

// verdict is the result of an attempt.
type verdict struct {
	Task   string `json:"task"`
	Passed bool   `json:"passed"`
	// Why is the first thing that was wrong.
	Why string `json:"why,omitempty"`
	// Calls names the tools that the agent called, and Bytes counts the text of their results.
	Calls []string `json:"calls"`
	Bytes int      `json:"bytes_read"`
}

// summary has the fields that the judge reads of a run's summary, of a list of runs, or of a trace.
type summary struct {
	ID         string
	Status     string
	Deployment string
	Output     map[string]any
	Items      []item
}

// item is a run in a list, or a step in a trace. By is set on a step that a person answered.
type item struct{ ID, By string }

// printVerdict judges the attempt. It prints a verdict for a failed one too, and returns an
// error only if the attempt can't be judged.
func (a attempt) printVerdict(ctx context.Context, out io.Writer) error {
	name, err := os.ReadFile(a.file(taskFile))
	if err != nil {
		return err
	}
	t, err := readTask(string(name))
	if err != nil {
		return err
	}
	calls, err := a.loggedCalls()
	if err != nil {
		return err
	}
	session, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close()

	v := verdict{Task: string(name), Passed: true}
	for _, call := range calls {
		v.Calls = append(v.Calls, call.Tool)
		v.Bytes += len(call.Result)
	}
	j := &judge{attempt: a, session: session}
	if err := j.checkTask(ctx, t); err != nil {
		v.Passed = false
		v.Why = err.Error()
	}
	return json.NewEncoder(out).Encode(v)
}

// judge checks an attempt through the same tools that the agent had. Its calls are not logged.
type judge struct {
	attempt attempt
	session *mcp.ClientSession
	// effectsSeen counts the lines of effects.log that earlier cases account for.
	effectsSeen int
}

// checkTask checks the agent's last run, and then its deployment on inputs that the agent has not seen.
func (j *judge) checkTask(ctx context.Context, t task) error {
	runs, err := j.call(ctx, "run_list", map[string]any{"limit": 1})
	if err != nil || len(runs.Items) == 0 {
		return errors.Join(errors.New("there is no run"), err)
	}
	agentRun, err := j.call(ctx, "run_inspect", map[string]any{"id": runs.Items[0].ID, "wait_seconds": 30})
	if err != nil {
		return fmt.Errorf("case 0: %w", err)
	}
	for i, c := range t.Cases {
		run := agentRun
		if i > 0 {
			run, err = j.runCase(ctx, agentRun.Deployment, c)
			if err != nil {
				return fmt.Errorf("case %d: %w", i, err)
			}
		}
		if err := j.checkRun(ctx, run, c); err != nil {
			return fmt.Errorf("case %d: %w", i, err)
		}
	}
	return nil
}

// runCase runs a deployment to its end. If the case has an answer, the run must ask for it
// before it has any effect.
func (j *judge) runCase(ctx context.Context, deployment string, c taskCase) (summary, error) {
	run, err := j.call(ctx, "run_start", map[string]any{"deployment": deployment, "input": c.Input, "wait_seconds": 45})
	if err != nil {
		return summary{}, err
	}
	if c.Answer == "" {
		return run, nil
	}
	early := j.takeEffects()
	if run.Status != "interrupted" || len(early) > 0 {
		return summary{}, fmt.Errorf("before any answer, the run is %s and has done %v", run.Status, early)
	}
	return j.call(ctx, "run_resume", map[string]any{"id": run.ID, "outcome": c.Answer, "wait_seconds": 45})
}

// checkRun returns the first way in which a run differs from its case.
func (j *judge) checkRun(ctx context.Context, run summary, c taskCase) error {
	if run.Status != "completed" {
		return fmt.Errorf("the run is %s", run.Status)
	}
	for field, want := range c.Output {
		if !reflect.DeepEqual(run.Output[field], want) {
			return fmt.Errorf("output.%s is %v, not %v", field, run.Output[field], want)
		}
	}
	for _, text := range c.Mentions {
		if !strings.Contains(fmt.Sprint(run.Output), text) {
			return fmt.Errorf("the output lacks %q", text)
		}
	}
	effects := j.takeEffects()
	if !slices.Equal(effects, c.Effects) {
		return fmt.Errorf("the effects are %q, not %q", effects, c.Effects)
	}

	trace, err := j.call(ctx, "run_trace", map[string]any{"id": run.ID, "limit": 100})
	if err != nil {
		return err
	}
	wasAsked := slices.ContainsFunc(trace.Items, func(step item) bool { return step.By != "" })
	shouldAsk := c.Answer != ""
	if wasAsked != shouldAsk {
		return fmt.Errorf("a person was asked: %t, which should be %t", wasAsked, shouldAsk)
	}
	return nil
}

// takeEffects returns the lines that effects.log has gained since the last time. They are
// sorted, because concurrent steps may act in any order.
func (j *judge) takeEffects() []string {
	// Without the file there are no effects, which no case that has some accepts.
	log, _ := os.ReadFile(j.attempt.file(effectsFile))
	lines := strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' || r == '\r' })
	added := lines[j.effectsSeen:]
	j.effectsSeen = len(lines)
	slices.Sort(added)
	return added
}

// call calls a tool that must succeed.
func (j *judge) call(ctx context.Context, tool string, arguments map[string]any) (summary, error) {
	text, isError, err := callTool(ctx, j.session, tool, arguments)
	if err != nil {
		return summary{}, fmt.Errorf("%s: %w", tool, err)
	}
	if isError {
		return summary{}, fmt.Errorf("%s: %s", tool, text)
	}
	var reply summary
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		return summary{}, err
	}
	return reply, nil
}

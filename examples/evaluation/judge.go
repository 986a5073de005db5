package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// verdict is the result of an attempt.
type verdict struct {
	Task   string `json:"task"`
	Passed bool   `json:"passed"`
	// Why is the first thing that was wrong.
	Why   string `json:"why,omitempty"`
	Calls int    `json:"calls"`
	// Bytes counts the text of the calls' results, and Tools names the calls in order.
	Bytes int      `json:"bytes_read"`
	Tools []string `json:"tools"`
}

// judge reaches wf through the same tools that the agent has. Its calls are not logged.
type judge struct {
	attempt  attempt
	services *services
	wfURL    string
}

// summary has the fields that the judge reads of a run's summary, or of a list of runs.
type summary struct {
	ID         string
	Status     string
	Deployment string
	Output     any
	Error      struct{ Message string }
	Items      []struct{ ID string }
}

// taskCase is an input, and what a right workflow does with it.
type taskCase struct {
	input object
	// answer is the outcome for the question that the run must ask before it has any effect.
	answer string
	// output has the fields that must match.
	output  object
	effects []string
}

// containing, as a field of a case's output, matches any text that has it inside.
type containing string

// verdict returns an error only if the attempt can't be judged.
func (j *judge) verdict(ctx context.Context, name string, t task) (verdict, error) {
	calls, err := j.attempt.loggedCalls()
	if err != nil {
		return verdict{}, err
	}
	v := verdict{Task: name, Passed: true, Calls: len(calls)}
	for _, call := range calls {
		v.Tools = append(v.Tools, call.Tool)
		v.Bytes += len(call.Result)
	}
	if err := t.check(ctx, j); err != nil {
		v.Passed = false
		v.Why = err.Error()
	}
	return v, nil
}

// checkCases returns the usual check: that of the agent's own run, and then of its deployment on
// cases that the agent has not seen.
func checkCases(seen taskCase, unseen ...taskCase) func(context.Context, *judge) error {
	return func(ctx context.Context, j *judge) error {
		deployment, err := j.checkAgentRun(ctx, seen)
		if err != nil {
			return err
		}
		return j.checkUnseen(ctx, deployment, unseen...)
	}
}

// checkAgentRun returns the deployment of the newest run that has the case's output. The agent
// may have made other runs, but all that it did must add up to the case's effects.
func (j *judge) checkAgentRun(ctx context.Context, c taskCase) (deployment string, err error) {
	runs, err := j.awaitRuns(ctx)
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", errors.New("there is no run")
	}
	right := max(0, slices.IndexFunc(runs, func(run summary) bool { return checkOutput(run, c.output) == nil }))
	if err := errors.Join(checkOutput(runs[right], c.output), j.services.checkEffects(c.effects...)); err != nil {
		return "", fmt.Errorf("the agent's run: %w", err)
	}
	return runs[right].Deployment, nil
}

func (j *judge) checkUnseen(ctx context.Context, deployment string, cases ...taskCase) error {
	for _, c := range cases {
		run, err := j.runCase(ctx, deployment, c)
		if err == nil {
			err = errors.Join(checkOutput(run, c.output), j.services.checkEffects(c.effects...))
		}
		if err != nil {
			return fmt.Errorf("on unseen data %v: %w", c.input, err)
		}
	}
	return nil
}

// runCase runs a deployment as far as it goes, and with it any run that it starts.
func (j *judge) runCase(ctx context.Context, deployment string, c taskCase) (summary, error) {
	run, err := j.call(ctx, "run_start", object{"deployment": deployment, "input": c.input, "wait_seconds": 45})
	if err != nil || run.ID == "" {
		return run, err
	}
	if c.answer != "" {
		if err := j.services.checkEffects(); err != nil {
			return run, fmt.Errorf("before any answer, %w", err)
		}
		if _, err := j.call(ctx, "run_resume", object{"id": run.ID, "outcome": c.answer}); err != nil {
			return run, err
		}
	}
	if _, err := j.awaitRuns(ctx); err != nil {
		return run, err
	}
	return j.call(ctx, "run_inspect", object{"id": run.ID, "full": true})
}

// awaitRuns returns all runs, the newest first. It gives each 45 seconds to end or to ask a question.
func (j *judge) awaitRuns(ctx context.Context) ([]summary, error) {
	list, err := j.call(ctx, "run_list", object{})
	if err != nil {
		return nil, err
	}
	var runs []summary
	for _, item := range list.Items {
		run, err := j.call(ctx, "run_inspect", object{"id": item.ID, "wait_seconds": 45, "full": true})
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func checkOutput(run summary, want object) error {
	if run.Status != "completed" {
		return fmt.Errorf("the run's status is %s. %s", run.Status, run.Error.Message)
	}
	output, _ := run.Output.(object)
	for field, value := range want {
		// As JSON, an int equals a float64.
		got, _ := json.Marshal(output[field])
		wanted, _ := json.Marshal(value)
		part, isPart := value.(containing)
		if string(got) != string(wanted) && (!isPart || !strings.Contains(string(got), string(part))) {
			return fmt.Errorf("output.%s is %s, not %s", field, got, wanted)
		}
	}
	return nil
}

// publish deploys a workflow of the folder tasks.
func (j *judge) publish(ctx context.Context, name string) error {
	workflow, err := taskFiles.ReadFile("tasks/" + name)
	if err != nil {
		return err
	}
	published, err := j.call(ctx, "publish", object{"workflow": json.RawMessage(workflow)})
	if err == nil && published.Status != "runnable" {
		return fmt.Errorf("%s can't run", name)
	}
	return err
}

// call calls a tool that must succeed.
func (j *judge) call(ctx context.Context, tool string, arguments object) (summary, error) {
	session, err := j.attempt.connect(ctx)
	if err != nil {
		return summary{}, err
	}
	defer session.Close()
	text, isError, err := callTool(ctx, session, tool, arguments)
	if err != nil {
		return summary{}, fmt.Errorf("%s: %w", tool, err)
	}
	if isError {
		return summary{}, fmt.Errorf("%s: %s", tool, text)
	}
	var reply summary
	err = json.Unmarshal([]byte(text), &reply)
	return reply, err
}

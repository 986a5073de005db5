package wfcli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/view"
)

// graphOperation is the one operation whose default output is neither JSON nor the usual text.
const graphOperation = "artifact.graph"

// operate carries out the command of one operation.
func (s *session) operate(op core.Operation) error {
	params, err := s.params(op)
	if err != nil {
		return s.reportSetupError(err)
	}
	files, err := s.openAttachments(op, params)
	defer files.close()
	if err != nil {
		return s.reportSetupError(err)
	}
	if s.printsMermaid(op) {
		s.text = true
		params = params.With("full", json.RawMessage("true")) // A diagram that is cut short is of no use.
	}
	if op.Name == "config.reload" {
		if err := s.aimAtServer(); err != nil {
			return s.reportSetupError(err)
		}
	}
	// Deleting a stored source is how a clash with the config's is fixed.
	t, err := s.open(server.Options{AllowDuplicateSources: op.Name == "source.delete"})
	if err != nil {
		return s.reportSetupError(err)
	}
	result := t.use(func(stopped context.Context) (json.RawMessage, error) {
		withFiles, err := t.attach(stopped, op, params, files)
		if err != nil {
			return nil, err
		}
		return t.invokeAndFollow(stopped, op, withFiles)
	})
	// There may be a reply beside an error: the last known state of a run.
	if result.reply != nil {
		if err := s.printReply(op, result.reply); err != nil {
			return err
		}
	}
	err = s.judge(op, result)

	run := runOf(op, object.Parse(result.reply))
	wasCutShort := result.signalled || result.err != nil
	leavesRunIdle := t.local && advancesRun(op, params)
	if isUnderWay(run) && (wasCutShort || leavesRunIdle) {
		s.sayHowToContinue(t, run)
	}
	return err
}

func (s *session) printsMermaid(op core.Operation) bool {
	return op.Name == graphOperation && s.cli.String("format") != "json"
}

func (s *session) printReply(op core.Operation, reply json.RawMessage) error {
	if !s.printsMermaid(op) {
		return s.print(reply, s.locateInWorkflow)
	}
	_, err := os.Stdout.WriteString(view.Page(object.Parse(reply).Text("mermaid")))
	return err
}

// judge returns the error that decides the command's exit status. It prints the call's own error.
func (s *session) judge(op core.Operation, result callResult) error {
	if result.err != nil {
		return s.reportCallError(result)
	}
	if result.closeErr != nil {
		return result.closeErr
	}
	reply := object.Parse(result.reply)
	stoppedWaiting := result.signalled && isUnderWay(runOf(op, reply))
	if stoppedWaiting || isNegative(op, reply) {
		return errReported
	}
	return nil
}

func (s *session) sayHowToContinue(t *target, run object.Object) {
	params := object.Object{}.With("id", run.Get("id")).With(waitParam, json.RawMessage("300"))
	command := s.shellCommand("run.inspect", params)
	state := "stays with the server. To wait for it"
	if t.local {
		state = "is unfinished, and stands still unless a server runs on this store. To go on with it"
	}
	fmt.Fprintf(os.Stderr, "wf: run %s %s:\n  %s\n", view.Line(run.Text("id")), state, command)
}

// advancesRun reports whether a local command takes the run on, rather than only reading it.
func advancesRun(op core.Operation, params object.Object) bool {
	return waitsOnRun(op) || params.Get(waitParam) != nil
}

// waitsOnRun reports whether an operation sets a run going, and then waits for it.
func waitsOnRun(op core.Operation) bool {
	return slices.Contains([]string{"run.start", "run.resume", "run.rerun", "publish"}, op.Name)
}

// runOf returns the summary of the run that a reply is about, if any.
func runOf(op core.Operation, reply object.Object) object.Object {
	switch {
	case op.Name == "publish":
		return reply.Object("run")
	case waitsOnRun(op), op.Name == "run.inspect":
		return reply
	}
	return nil
}

// isUnderWay reports whether the run can advance without an answer.
func isUnderWay(run object.Object) bool {
	status := record.Status(run.Text("status"))
	return status == record.Queued || status == record.Running || status == record.Waiting
}

// isNegative reports whether a reply is a verdict against what was asked for.
func isNegative(op core.Operation, reply object.Object) bool {
	if actsOnManyRuns(op) {
		return hasRunsLeft(reply)
	}
	if strings.HasPrefix(op.Name, "run.") && !waitsOnRun(op) {
		return false // Reading or ending a run succeeds whatever became of the run.
	}
	if op.Name == "source.update" || op.Name == "config.reload" {
		return reportsDamage(reply)
	}
	isInvalid := string(reply.Get("valid")) == "false"
	callFailed := op.Name == "cap.call" && reply.Get("error") != nil
	if isInvalid || callFailed {
		return true
	}
	return hasNegativeStatus(op, reply) || hasNegativeStatus(op, runOf(op, reply))
}

// reportsDamage reports whether a change of sources breaks a deployment, or leaves a source with an error.
func reportsDamage(reply object.Object) bool {
	var report struct {
		Breaks      []json.RawMessage
		Diagnostics []diag.Diagnostic
	}
	_ = json.Unmarshal(reply.JSON(), &report) // Both operations give these types.
	return len(report.Breaks) > 0 || diag.HasErrors(report.Diagnostics)
}

// hasNegativeStatus looks at the status of a deployment or a run.
func hasNegativeStatus(op core.Operation, subject object.Object) bool {
	switch record.Status(subject.Text("status")) {
	case "unrunnable", record.Failed:
		return true
	case record.Cancelled:
		return waitsOnRun(op)
	}
	return false
}

package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/view"
)

const graphOperation = "artifact.graph"

// operate carries out the command of one operation.
func (s *session) operate(op core.Operation) error {
	params, err := s.params(op)
	if err != nil {
		return s.unstarted(err)
	}
	asMermaid := op.Name == graphOperation && s.cli.String("format") != "json"
	if asMermaid {
		params, s.text = params.With("full", json.RawMessage("true")), true
	}
	// Deleting a stored source is how a clash with the config's is mended.
	t, err := s.open(server.Options{AllowDuplicateSources: op.Name == "source.delete"})
	if err != nil {
		return s.unstarted(err)
	}
	stopped, finish := t.closeOnSignal()
	reply, err := t.do(stopped, op, params)
	signalled := stopped.Err() != nil
	closeErr := finish()

	if asMermaid && reply != nil {
		_, err = os.Stdout.WriteString(view.Page(object.Parse(reply).Text("mermaid")))
	} else if reply != nil {
		if err := s.print(reply, s.inWorkflow); err != nil {
			return err
		}
	}
	run := runOf(op, object.Parse(reply))
	if underway(run) && (t.local && advancesRun(op, params) || signalled || err != nil) {
		defer s.sayHowToGoOn(t, run)
	}
	switch {
	case err != nil:
		return s.failed(err, signalled)
	case closeErr != nil:
		return closeErr
	case signalled && underway(run), isNegative(op, object.Parse(reply)):
		return errReported
	}
	return nil
}

// unstarted gives a script the same JSON for a bad file or config as for a refused call.
func (s *session) unstarted(err error) error {
	if _, isUsage := errors.AsType[*usageError](err); isUsage {
		return err
	}
	e := *diag.AsError(err)
	e.Message = err.Error()
	return s.refused(&e)
}

func (s *session) failed(err error, signalled bool) error {
	if signalled && errors.Is(err, context.Canceled) {
		err = diag.Errorf(diag.Unavailable, "stopped before the reply came; the operation may still take effect")
	}
	e := *diag.AsError(err)
	e.Message += remedy(err)
	return errors.Join(s.refused(&e), err)
}

// remedy adds what only the command line can know to do about a server's absence or refusal.
func remedy(err error) string {
	switch e := diag.AsError(err); {
	case errors.Is(err, rpcfront.ErrUnreachable) && strings.Contains(e.Message, "failed to verify certificate"):
		return "; to trust your own authority, name its certificate in $SSL_CERT_FILE"
	case errors.Is(err, rpcfront.ErrUnreachable):
		return "; start it with 'wf serve', or work without one: --local"
	case e.Code == diag.Forbidden && strings.Contains(e.Message, "needs the role") && !strings.Contains(e.Message, "token"):
		return "; set $WF_TOKEN to a token that has the role"
	}
	return ""
}

func (s *session) sayHowToGoOn(t *target, run object.Object) {
	wait := s.spell("run.inspect", object.Object{}.With("id", run.Get("id")).With(waitParam, json.RawMessage("300")))
	state := "stays with the server. To wait for it"
	if t.local {
		state = "is unfinished, and stands still unless a server runs on this store. To go on with it"
	}
	fmt.Fprintf(os.Stderr, "wf: run %s %s:\n  %s\n", view.Line(run.Text("id")), state, wait)
}

// advancesRun reports whether a local command takes the run on, rather than only reading it.
func advancesRun(op core.Operation, params object.Object) bool {
	return waitsOnRun(op) || params.Get(waitParam) != nil
}

func waitsOnRun(op core.Operation) bool {
	return slices.Contains([]string{"run.start", "run.resume", "run.rerun", "publish"}, op.Name)
}

// runOf returns the summary of the run that a reply is about, if any.
func runOf(op core.Operation, reply object.Object) object.Object {
	switch {
	case op.Name == "publish":
		return object.Parse(reply.Get("run"))
	case waitsOnRun(op), op.Name == "run.inspect":
		return reply
	}
	return nil
}

// underway reports whether the run can advance without an answer.
func underway(run object.Object) bool {
	status := record.Status(run.Text("status"))
	return status == record.Queued || status == record.Running || status == record.Waiting
}

// isNegative reports whether a reply is a verdict against what was asked for.
func isNegative(op core.Operation, reply object.Object) bool {
	if strings.HasPrefix(op.Name, "run.") && !waitsOnRun(op) {
		return false // Reading or ending a run succeeds whatever became of the run.
	}
	for _, subject := range []object.Object{reply, runOf(op, reply)} {
		status := record.Status(subject.Text("status"))
		if status == "unrunnable" || status == record.Failed || status == record.Cancelled && waitsOnRun(op) {
			return true
		}
	}
	return string(reply.Get("valid")) == "false" || op.Name == "cap.call" && reply.Get("error") != nil
}

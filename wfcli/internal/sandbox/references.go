package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

// Workflow is a workflow file.
type Workflow struct {
	// File is what messages call it.
	File     string
	Document json.RawMessage
	// Version is the number by which a step's "version" names it, or 0 for the current one.
	Version int
	// Deployments are the ids by which a start step can name it.
	Deployments []string
}

// Add lets other workflows name this one, as a subworkflow or in a start step. It checks and stores nothing.
// Of two workflows with one name and version, or one deployment, the first counts.
func (s *Sandbox) Add(w Workflow) {
	name := object.Parse(w.Document).Text("name")
	s.workflows[name] = append(s.workflows[name], &w)
	for _, id := range w.Deployments {
		if s.deployments[id] == nil {
			s.deployments[id] = &w
		}
	}
}

// Checked is the verdict on a workflow.
type Checked struct {
	Valid       bool              `json:"valid"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
	// More counts the diagnostics that are left out.
	More int `json:"more_diagnostics"`
	// Document is the workflow to give to the sandbox's operations, such as draft.create. It differs from the
	// one that was checked only where a step asks for a version of a subworkflow: see versions.go.
	Document json.RawMessage `json:"-"`
}

// Check checks a workflow. Afterwards, the sandbox has each valid subworkflow and each deployment that it names.
func (s *Sandbox) Check(ctx context.Context, document json.RawMessage) (Checked, error) {
	document = withVersionsInNames(document)
	for {
		checked, err := call[Checked](ctx, s, "draft.check", params{"workflow": document})
		if refusal, ok := errors.AsType[*diag.Error](err); ok && isAboutDocument(refusal) {
			message := strings.TrimPrefix(refusal.Message, "invalid parameters: ")
			return Checked{Diagnostics: []diag.Diagnostic{diag.Problem(diag.InvalidDocument, "", "%s", message)}}, nil
		}
		if err != nil {
			return Checked{}, err
		}
		checked.Document = document
		hasSupplied, err := s.supplyMissing(ctx, checked)
		if err != nil {
			return Checked{}, err
		}
		if !hasSupplied {
			s.explain(&checked)
			return checked, nil
		}
	}
}

// isAboutDocument is true for the refusal of a document that is no object, or that exceeds a limit.
func isAboutDocument(refusal *diag.Error) bool {
	return refusal.Code == diag.InvalidParams || refusal.Code == diag.TooLarge
}

// reference is what a step names: a subworkflow, or else a deployment.
type reference struct {
	workflow   string
	deployment string
	// version is 0 for the latest.
	version int
}

// savedWorkflow says what has become of a reference. It is the zero value if nothing has that name.
type savedWorkflow struct {
	// version is the one in the sandbox, or 0 if it could not be saved.
	version int
	// problem says why it could not be saved.
	problem string
}

// missedBy returns what a diagnostic says is missing. It reports false for any other diagnostic.
func missedBy(d diag.Diagnostic, document json.RawMessage) (reference, bool) {
	if d.Code != diag.UnknownWorkflow && d.Code != diag.UnknownDeployment {
		return reference{}, false
	}
	name, isText := object.Text(object.At(document, d.Path))
	if d.Code == diag.UnknownDeployment {
		return reference{deployment: name}, isText
	}
	return parseName(name), isText
}

// supplyMissing saves what a check has missed, and reports whether there was anything new to save.
func (s *Sandbox) supplyMissing(ctx context.Context, checked Checked) (bool, error) {
	hasSupplied := false
	for _, d := range checked.Diagnostics {
		ref, isMiss := missedBy(d, checked.Document)
		if _, wasTried := s.saved[ref]; !isMiss || wasTried {
			continue
		}
		saved, err := s.supply(ctx, ref)
		if err != nil {
			return false, err
		}
		hasSupplied = hasSupplied || saved.version > 0
	}
	return hasSupplied, nil
}

// supply saves a subworkflow or a deployment, and notes what has become of it.
func (s *Sandbox) supply(ctx context.Context, ref reference) (savedWorkflow, error) {
	save := s.saveDeployment
	if ref.deployment == "" {
		save = s.saveSubworkflow
		// This is what a workflow finds that is reached again while it is being saved.
		s.saved[ref] = savedWorkflow{problem: fmt.Sprintf("the workflow %q would run itself, which a subworkflow can't", ref.workflow)}
	}
	saved, err := save(ctx, ref)
	s.saved[ref] = saved
	return saved, err
}

func (s *Sandbox) saveSubworkflow(ctx context.Context, ref reference) (savedWorkflow, error) {
	w := s.findAdded(ref)
	if w == nil {
		document, err := s.upstream.workflow(ctx, ref.workflow, ref.version)
		if document == nil {
			return savedWorkflow{}, err
		}
		w = &Workflow{File: "its saved version", Document: document}
	}
	checked, err := s.Check(ctx, w.Document)
	if err != nil {
		return savedWorkflow{}, err
	}
	if !checked.Valid {
		problem := fmt.Sprintf("the subworkflow %q has an error, in %s: %s", ref.workflow, w.File, checked.Diagnostics[0].Message)
		return savedWorkflow{problem: problem}, nil
	}
	return s.save(ctx, object.Parse(checked.Document).With("name", object.Encode(ref.name())).JSON())
}

// save makes an artifact of a workflow. Its version is 0 if the workflow is invalid.
func (s *Sandbox) save(ctx context.Context, document json.RawMessage) (savedWorkflow, error) {
	s.drafts++
	id := "sandbox." + strconv.Itoa(s.drafts)
	if _, err := call[struct{}](ctx, s, "draft.create", params{"id": id, "workflow": document}); err != nil {
		return savedWorkflow{}, err
	}
	saved, err := call[struct{ Version int }](ctx, s, "draft.save", params{"id": id})
	return savedWorkflow{version: saved.Version}, err
}

// saveDeployment deploys a workflow that has only the input schema of the real one, which is all that a start
// step depends on. So two workflows can start each other, and an error in one is not repeated in the other.
func (s *Sandbox) saveDeployment(ctx context.Context, ref reference) (savedWorkflow, error) {
	var input json.RawMessage
	if w := s.deployments[ref.deployment]; w != nil {
		input = object.Parse(w.Document).Get("input_schema")
	} else {
		var err error
		input, err = s.upstream.deploymentInput(ctx, ref.deployment)
		if input == nil {
			return savedWorkflow{}, err
		}
	}
	const name = "sandbox.started"
	standIn := object.Parse(json.RawMessage(`{"name": "` + name + `", "steps": [{"id": "nothing", "value": 0}]}`))
	saved, err := s.save(ctx, standIn.With("input_schema", input).JSON())
	if err == nil && saved.version == 0 { // The schema's mistakes are reported in its own file.
		saved, err = s.save(ctx, standIn.With("input_schema", json.RawMessage("{}")).JSON())
	}
	if err != nil {
		return savedWorkflow{}, err
	}
	_, err = call[struct{}](ctx, s, "deploy.save", params{"id": ref.deployment, "artifact": name, "version": saved.version})
	return saved, err
}

// explain rewords the diagnostics about names, where the sandbox knows more than its engine does.
func (s *Sandbox) explain(checked *Checked) {
	lock, isLocked := s.upstream.(*Lock)
	for i := range checked.Diagnostics {
		d := &checked.Diagnostics[i]
		if slices.ContainsFunc(d.Fix, hasVersionInName) {
			d.Fix = nil
		}
		if ref, isMiss := missedBy(*d, checked.Document); isMiss {
			s.explainMiss(d, ref, isLocked)
		}
		if d.Code == diag.UnknownCapability && isLocked {
			lock.explainUnknown(d, object.At(checked.Document, d.Path))
		}
	}
}

func (s *Sandbox) explainMiss(d *diag.Diagnostic, ref reference, isLocked bool) {
	d.Fix = nil // The engine has seen only some of the names.
	if problem := s.saved[ref].problem; problem != "" {
		d.Message = problem
		return
	}
	what := fmt.Sprintf("the workflow %q", ref.workflow)
	hint := diag.Hint(ref.workflow, slices.Sorted(maps.Keys(s.workflows)))
	if ref.deployment != "" {
		what = fmt.Sprintf("the deployment %q", ref.deployment)
		hint = diag.Hint(ref.deployment, slices.Sorted(maps.Keys(s.deployments)))
	}
	if ref.version > 0 {
		what = fmt.Sprintf("version %d of %s", ref.version, what)
		hint = ""
	}
	if isLocked {
		d.Message = fmt.Sprintf("%s is neither among the files nor in %s; if a server has it, run wf lock%s", what, LockName, hint)
		return
	}
	d.Message = fmt.Sprintf("%s is neither among the files nor on the server%s", what, hint)
}

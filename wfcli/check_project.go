package wfcli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/internal/lazy"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/sandbox"
)

// checker checks a selection once, as the files are now.
type checker struct {
	session *session
	*selection

	findings []*finding
	// workflows has the path of each workflow that has been checked.
	workflows map[string]bool
}

func newChecker(s *session, sel *selection) *checker {
	return &checker{session: s, selection: sel, workflows: map[string]bool{}}
}

// environment is a project as it is in one environment.
type environment struct {
	// name is "" for the project without an environment.
	name string
	*workspace
	// selected has the workflows to check.
	selected []*project.Workflow
}

// run gets its contracts from withUpstream. Mistakes in the files are findings, and no error.
func (c *checker) run(ctx context.Context, withUpstream func(*workspace, func(sandbox.Upstream) error) error) error {
	environments, err := c.loadEnvironments()
	if err != nil || len(environments) == 0 {
		return err
	}
	c.warnOfUnlisted(environments)
	return withUpstream(environments[0].workspace, func(upstream sandbox.Upstream) error {
		for _, group := range groupBySameWorkflows(environments) {
			err := group[0].inSandbox(ctx, upstream, group[0].Project, func(box *sandbox.Sandbox) error {
				return c.checkGroup(ctx, box, group)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// loadEnvironments leaves out those in which the project file has a mistake.
func (c *checker) loadEnvironments() ([]environment, error) {
	only := c.session.cli.String("env")
	if only != "" && c.projectFile == "" {
		return nil, c.session.usagef("--env goes with a project, and these files belong to none")
	}
	var loaded []environment
	names := []string{only}
	for i := 0; i < len(names); i++ { // The list grows.
		env, err := c.loadEnvironment(names[i])
		if mistakes, ok := errors.AsType[project.Mistakes](err); ok {
			for _, mistake := range mistakes {
				c.note(findingOf(mistake, diag.InvalidConfig), names[i])
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		loaded = append(loaded, env)
		if names[i] == "" && c.whole {
			names = append(names, env.Environments...)
		}
	}
	if len(loaded) > 2 && loaded[0].name == "" {
		completeVars(loaded[0], loaded[1:])
	}
	return loaded, nil
}

// completeVars gives the project without an environment each var that it leaves to all of its environments.
// Such a project is never applied without one, so the var is not missing.
func completeVars(base environment, others []environment) {
	for i, d := range base.Deployments {
		vars := object.Parse(d.Vars)
		for _, m := range varsOf(others[0], d.ID) {
			lacksIt := func(env environment) bool { return varsOf(env, d.ID).Get(m.Name) == nil }
			if vars.Get(m.Name) == nil && !slices.ContainsFunc(others, lacksIt) {
				vars = vars.With(m.Name, m.Value)
				base.Deployments[i].Vars = vars.JSON()
			}
		}
	}
}

func varsOf(env environment, deployment string) object.Object {
	for _, d := range env.Deployments {
		if d.ID == deployment {
			return object.Parse(d.Vars)
		}
	}
	return nil
}

func (c *checker) loadEnvironment(name string) (environment, error) {
	w, err := c.session.openWorkspace(c.projectFile, name)
	if err != nil {
		return environment{}, err
	}
	env := environment{name: name, workspace: w}
	if c.whole {
		env.selected = slices.Clone(w.Workflows)
	}
	for _, path := range c.files {
		file, err := w.Include(path)
		if err != nil {
			return environment{}, err
		}
		if !slices.Contains(env.selected, file) {
			env.selected = append(env.selected, file)
		}
	}
	return env, nil
}

// groupBySameWorkflows groups the environments that deploy the same files under the same ids.
// Within a group, a workflow's check has one result.
func groupBySameWorkflows(environments []environment) [][]environment {
	filesByID := func(env environment) map[string]string {
		files := map[string]string{}
		for _, d := range env.Deployments {
			files[d.ID] = d.Workflow
		}
		return files
	}
	var groups [][]environment
	for _, env := range environments {
		i := slices.IndexFunc(groups, func(group []environment) bool { return maps.Equal(filesByID(group[0]), filesByID(env)) })
		if i < 0 {
			groups = append(groups, []environment{env})
		} else {
			groups[i] = append(groups[i], env)
		}
	}
	return groups
}

func (c *checker) checkGroup(ctx context.Context, box *sandbox.Sandbox, group []environment) error {
	verdicts := map[string]sandbox.Checked{}
	for _, file := range group[0].selected {
		verdict, err := c.checkWorkflow(ctx, box, file, group[0].name)
		if err != nil {
			return err
		}
		verdicts[file.File] = verdict
	}
	if !c.whole {
		return nil
	}
	c.warnOfText(group[0].Text, "")
	sound := map[string]bool{}
	for _, env := range group {
		if err := c.checkEntries(ctx, box, env, verdicts, sound); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkWorkflow(ctx context.Context, box *sandbox.Sandbox, file *project.Workflow, env string) (sandbox.Checked, error) {
	c.workflows[file.Path] = true
	if file.Unreadable != nil {
		c.note(findingOf(*file.Unreadable, diag.InvalidDocument), env)
		return sandbox.Checked{}, nil
	}
	c.warnOfText(file.Text, env)
	verdict, err := box.Check(ctx, file.Document)
	if err != nil {
		return sandbox.Checked{}, err
	}
	for _, d := range verdict.Diagnostics {
		c.note(findingIn(file.Text, d), env)
	}
	if verdict.More > 0 {
		c.note(findingIn(file.Text, diag.Warning(diag.TooLarge, "", "%d more diagnostics are not shown", verdict.More)), env)
	}
	return verdict, nil
}

// warnOfText notes what a file may hold, but was probably not meant.
func (c *checker) warnOfText(file project.Text, env string) {
	for _, warning := range jsonfile.Warnings(file.Path, file.Bytes) {
		found := findingOf(project.Mistake{File: file.Path, Line: warning.Line, Column: 1, Message: warning.Cause}, diag.InvalidDocument)
		found.Severity = diag.SeverityWarning
		c.note(found, env)
	}
}

// checkEntries checks the deployments and triggers of the valid workflows.
// It skips a deployment whose settings are in sound, and adds those in which it finds nothing.
func (c *checker) checkEntries(
	ctx context.Context, box *sandbox.Sandbox, env environment, verdicts map[string]sandbox.Checked, sound map[string]bool,
) error {
	// origins maps the pointer of an entry in the plan to its pointer in the project.
	origins := map[string]string{}
	var deployments []sandbox.Deployment
	var triggers []project.Trigger
	var planned []string
	skipped := map[string]bool{}
	for i, d := range env.Deployments {
		verdict := verdicts[d.Workflow]
		settings := settingsOf(env.Project, d)
		isKnown := sound[settings] && !d.Tool // A tool's name may clash with another's.
		skipped[d.ID] = !verdict.Valid || isKnown
		if !skipped[d.ID] && hasSettings(env.Project, d) {
			planned = append(planned, settings)
			origins[fmt.Sprintf("/deployments/%d", len(deployments))] = fmt.Sprintf("/deployments/%d", i)
			version := env.Workflow(d.Workflow).Version
			deployments = append(deployments, sandbox.Deployment{Deployment: d, Document: verdict.Document, Version: version})
		}
	}
	for i, t := range env.Triggers {
		if !skipped[t.Deployment] {
			origins[fmt.Sprintf("/triggers/%d", len(triggers))] = fmt.Sprintf("/triggers/%d", i)
			triggers = append(triggers, t)
		}
	}
	diagnostics, err := box.Plan(ctx, env.Name, deployments, triggers)
	if err != nil {
		return err
	}
	for _, settings := range planned {
		sound[settings] = len(diagnostics) == 0
	}
	for _, d := range diagnostics {
		for entry := jsontext.Pointer(d.Path); entry != ""; entry = entry.Parent() {
			if origin, isEntry := origins[string(entry)]; isEntry {
				d.Path = env.Origin(origin + strings.TrimPrefix(d.Path, string(entry)))
				break
			}
		}
		c.note(findingIn(env.Text, d), env.name)
	}
	return nil
}

// settingsOf returns a text that is equal in the environments in which a deployment and its triggers are.
func settingsOf(p *project.Project, d project.Deployment) string {
	entries := project.Entries{Deployments: []project.Deployment{d}}
	for _, t := range p.Triggers {
		if t.Deployment == d.ID {
			entries.Triggers = append(entries.Triggers, t)
		}
	}
	return string(object.Encode(entries))
}

// plainID matches ids that are valid beyond doubt.
var plainID = lazy.Regexp(`^\w[\w.-]{0,99}$`)

// hasSettings reports whether a deployment has anything to check besides its workflow.
// A plan costs several times what that workflow's check does, so the others are left out of it.
func hasSettings(p *project.Project, d project.Deployment) bool {
	w := p.Workflow(d.Workflow)
	hasTrigger := slices.ContainsFunc(p.Triggers, func(t project.Trigger) bool { return t.Deployment == d.ID })
	needsVars := object.Parse(w.Document).Get("vars_schema") != nil
	hasOddID := !plainID().MatchString(d.ID)
	return len(d.Bindings) > 0 || d.Vars != nil || d.Tool || hasTrigger || needsVars || hasOddID
}

// note adds a finding of an environment, unless the project has it without an environment too.
func (c *checker) note(found *finding, env string) {
	for _, earlier := range c.findings {
		isSame := earlier.Mistake() == found.Mistake() && earlier.Path == found.Path
		if isSame && len(earlier.Environments) > 0 && !slices.Contains(earlier.Environments, env) {
			earlier.Environments = append(earlier.Environments, env)
		}
		if isSame {
			return
		}
	}
	if env != "" {
		found.Environments = []string{env}
	}
	c.findings = append(c.findings, found)
}

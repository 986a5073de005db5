package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/projectapi"
	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
)

func applyCommand() *cli.Command {
	command := simpleCommand((*session).apply,
		"Show what would make the server match the project file. With --yes, make all of those changes or none.")
	command.Flags = []cli.Flag{
		&cli.StringFlag{Name: "env", Usage: "Merge this environment of the project file"},
		&cli.BoolFlag{Name: "yes", Usage: "Make the changes"},
		&cli.BoolFlag{Name: "prune", Usage: "Delete the deployments and triggers that the project has applied before and lacks"},
		&cli.BoolFlag{Name: "take-over", Usage: "Also change what belongs to another project or environment"},
		&cli.IntFlag{Name: "revision", Usage: "That of a plan: refuse if the project has been applied since"},
	}
	return command
}

// projectContent is a project as project.apply takes it, and as project.export gives it.
type projectContent = projectapi.Content[project.Trigger]

type applyParams struct {
	Name        string `json:"name"`
	Environment string `json:"environment,omitzero"`
	projectContent
	Prune    bool `json:"prune"`
	TakeOver bool `json:"take_over"`
	Revision *int `json:"revision,omitzero"`
	Confirm  bool `json:"confirm"`
}

func (s *session) apply() error {
	p, err := loadProjectToApply(s.cli.String("env"))
	if err != nil {
		return s.reportSetupError(diag.Errorf(diag.InvalidParams, "%v", err))
	}
	params := applyParams{
		Name:           p.Name,
		Environment:    s.cli.String("env"),
		projectContent: contentOf(p),
		Prune:          s.cli.Bool("prune"),
		TakeOver:       s.cli.Bool("take-over"),
		Confirm:        s.cli.Bool("yes"),
	}
	if s.cli.IsSet("revision") {
		params.Revision = new(s.cli.Int("revision"))
	}
	if err := s.aimAtEnvironment(p); err != nil {
		return err
	}
	cfg, err := s.config()
	if err != nil {
		return s.reportSetupError(err)
	}
	t, err := s.open(server.Options{})
	if err != nil {
		return s.reportSetupError(err)
	}
	result := t.use(func(context.Context) (json.RawMessage, error) {
		return t.Invoke(t.ctx, "project.apply", object.Encode(params))
	})
	if result.err != nil {
		return s.reportCallError(result)
	}
	return errors.Join(s.printPlan(p, s.nameTarget(cfg), result.reply), result.closeErr)
}

// loadProjectToApply reads the project that the working directory is in. Every workflow of it is JSON.
func loadProjectToApply(environment string) (*project.Project, error) {
	path, err := project.Find(".")
	if err != nil {
		return nil, err
	}
	p, err := project.Load(path, environment)
	if err != nil {
		return nil, err
	}
	var unreadable project.Mistakes
	for _, w := range p.Workflows {
		if w.Unreadable != nil {
			unreadable = append(unreadable, *w.Unreadable)
		}
	}
	if unreadable != nil {
		return nil, unreadable
	}
	texts := []project.Text{p.Text}
	for _, w := range p.Workflows {
		texts = append(texts, w.Text)
	}
	for _, text := range texts {
		for _, warning := range jsonfile.Warnings(text.Path, text.Bytes) {
			fmt.Fprintf(os.Stderr, "wf: warning: %v\n", warning)
		}
	}
	return p, nil
}

func contentOf(p *project.Project) projectContent {
	content := projectContent{Triggers: p.Triggers}
	for _, w := range p.Workflows {
		content.Workflows = append(content.Workflows, projectapi.Workflow{Workflow: w.Document, Version: w.Version})
	}
	for _, d := range p.Deployments {
		w := p.Workflow(d.Workflow)
		sent := projectapi.Deployment{ID: d.ID, Artifact: w.Name, Version: w.Version, Vars: d.Vars, Tool: d.Tool}
		for _, logical := range slices.Sorted(maps.Keys(d.Bindings)) {
			sent.Bindings = append(sent.Bindings, record.Binding{Logical: logical, Concrete: d.Bindings[logical]})
		}
		content.Deployments = append(content.Deployments, sent)
	}
	return content
}

// placeInProject finds the file and the place of a diagnostic of project.apply.
func placeInProject(p *project.Project, d diag.Diagnostic) project.Mistake {
	rest, isInWorkflow := strings.CutPrefix(d.Path, "/workflows/")
	number, within, _ := strings.Cut(rest, "/workflow")
	if i, err := strconv.Atoi(number); isInWorkflow && err == nil && i < len(p.Workflows) {
		return p.Workflows[i].At(within, d.Message)
	}
	return p.At(p.Origin(d.Path), d.Message)
}

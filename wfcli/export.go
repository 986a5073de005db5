package wfcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/projectapi"
	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Usage:       "Write the server's workflows, deployments, triggers and sources as a project, without secrets.",
		ArgsUsage:   "DIR",
		Description: "DIR: Made if need be. No file in it is overwritten.",
		Action:      action((*session).export),
	}
}

// exported is the reply of project.export.
type exported struct {
	Name string
	projectContent
	Sources []string
	Supply  []itemNote
}

// exportReply is the reply of "wf export".
type exportReply struct {
	Dir   string   `json:"dir"`
	Files []string `json:"files"`
	// Supply is what the files lack.
	Supply []itemNote `json:"supply"`
}

func (s *session) export() error {
	dir := s.cli.Args().First()
	if s.cli.NArg() != 1 || dir == "" {
		return s.usagef("'%s' takes one directory", s.cli.Command.HelpName)
	}
	t, err := s.open(server.Options{})
	if err != nil {
		return s.reportSetupError(err)
	}
	out := exportReply{Dir: dir}
	result := t.use(func(context.Context) (json.RawMessage, error) {
		files, supply, err := readForExport(t, projectName(dir))
		if err != nil {
			return nil, err
		}
		out.Files = slices.Sorted(maps.Keys(files))
		out.Supply = supply
		return nil, writeNewFiles(dir, files)
	})
	if result.err != nil {
		return s.reportCallError(result)
	}
	if !s.text {
		return errors.Join(s.print(object.Encode(out), nil), result.closeErr)
	}
	written := []string{"Wrote to " + dir + ":"}
	for _, name := range out.Files {
		written = append(written, "  "+name)
	}
	return errors.Join(printLines(joinParagraphs(written, noteLines("Another server needs from you:", out.Supply))), result.closeErr)
}

// projectName makes an id of a folder's name.
func projectName(dir string) string {
	absolute, _ := filepath.Abs(dir) // Without it, the name is the default.
	words := regexp.MustCompile(`[\pL\d_]+`).FindAllString(filepath.Base(absolute), -1)
	if len(words) == 0 {
		return "project"
	}
	return strings.Join(words, "-")
}

// readForExport returns the text of each file by its path, and what the files lack.
// The project gets defaultName unless one project owns everything.
func readForExport(t *target, defaultName string) (map[string][]byte, []itemNote, error) {
	reply, err := t.call("project.export", fields{})
	if err != nil {
		return nil, nil, err
	}
	var content exported
	if err := json.Unmarshal(reply, &content); err != nil {
		return nil, nil, err
	}
	sources, supply, err := exportSources(t, content.Sources)
	if err != nil {
		return nil, nil, err
	}
	if content.Name == "" {
		supply = append(supply, itemNote{Kind: "project", ID: defaultName, Message: "no one project owns everything here, " +
			"so this one has the folder's name; once it is applied, a project of another name needs --take-over there"})
	}
	files := projectFiles(cmp.Or(content.Name, defaultName), content.projectContent)
	config := object.Object{}.With("version", object.Encode(1)).With("server", object.Encode(fields{"sources": sources}))
	files["wf.config.json"] = indented(config.JSON())
	files[".gitignore"] = []byte(".wf_store/\n")
	return files, append(supply, content.Supply...), nil
}

// projectFiles lays out the workflows, and the project file that names them.
func projectFiles(name string, content projectContent) map[string][]byte {
	versions := map[string][]int{}
	for _, w := range content.Workflows {
		versions[workflowName(w)] = append(versions[workflowName(w)], w.Version)
	}
	files := map[string][]byte{}
	file := project.File{Name: name, Versions: map[string]int{}}
	paths := map[string]string{}
	key := func(name string, version int) string { return fmt.Sprintf("%s.v%d", name, version) }
	for _, w := range content.Workflows {
		stem := key(workflowName(w), w.Version)
		if w.Version == slices.Max(versions[workflowName(w)]) {
			stem = workflowName(w)
		}
		path := freePath(files, stem)
		files[path] = indented(w.Workflow)
		paths[key(workflowName(w), w.Version)] = path
		if slices.Max(versions[workflowName(w)]) > 1 {
			file.Versions[path] = w.Version
		}
		file.Workflows = append(file.Workflows, path)
	}
	for _, d := range content.Deployments {
		entry := project.Deployment{ID: d.ID, Workflow: paths[key(d.Artifact, d.Version)], Vars: d.Vars, Tool: d.Tool}
		if len(d.Bindings) > 0 {
			entry.Bindings = map[string]string{}
		}
		for _, b := range d.Bindings {
			entry.Bindings[b.Logical] = b.Concrete
		}
		file.Deployments = append(file.Deployments, entry)
		file.Workflows = slices.DeleteFunc(file.Workflows, func(path string) bool { return path == entry.Workflow })
	}
	file.Triggers = content.Triggers
	files[project.FileNames[0]] = indented(object.Encode(file))
	return files
}

func workflowName(w projectapi.Workflow) string { return object.Parse(w.Workflow).Text("name") }

// freePath returns a path that no file has, also on a disk that ignores case, and that is not a test's.
func freePath(files map[string][]byte, stem string) string {
	stem = strings.ReplaceAll(stem, ".test", "_test")
	for {
		path := "workflows/" + stem + ".json"
		isSame := func(taken string) bool { return strings.EqualFold(taken, path) }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(files)), isSame) {
			return path
		}
		stem += "_"
	}
}

// indented keeps the order of keys and the digits of numbers.
func indented(document json.RawMessage) []byte {
	text := jsontext.Value(slices.Clone(document))
	_ = text.Format(jsontext.WithIndent("  ")) // It is JSON that has been parsed or written.
	return append(text, '\n')
}

// writeNewFiles writes nothing if one of the files exists, or another project file does. It leaves a .gitignore as it is.
func writeNewFiles(dir string, files map[string][]byte) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(files)), project.FileNames) {
		if path := filepath.Join(dir, name); name != ".gitignore" && exists(path) {
			return diag.Errorf(diag.Conflict, "%s exists, and an export overwrites nothing; name a new folder", path)
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "workflows"), 0o755); err != nil {
		return unreadable(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return unreadable(err)
	}
	defer root.Close()
	for name, text := range files {
		if exists(filepath.Join(dir, name)) {
			continue
		}
		if err := root.WriteFile(name, text, 0o644); err != nil {
			return unreadable(err)
		}
	}
	return nil
}

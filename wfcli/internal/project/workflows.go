package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/record"
)

// Workflow is a workflow file of a project.
type Workflow struct {
	Text
	// File is the path from the project's folder, with forward slashes.
	File string
	// Document is the file as plain JSON. It is nil if the file can't be parsed, and Unreadable then says why.
	Document   json.RawMessage
	Unreadable *Mistake
	// Name is the document's "name", or "".
	Name string
	// Version is the file's number in "versions", or 0.
	Version int

	// subworkflows are those that its steps run, with the version 0 where a step gives none.
	subworkflows []record.ArtifactRef
	// started has the ids of the deployments that its steps start.
	started []string
}

// Workflow returns the workflow of a Deployment.Workflow, or nil.
func (p *Project) Workflow(file string) *Workflow {
	file = cleanPath(file)
	for _, w := range p.Workflows {
		if w.File == file {
			return w
		}
	}
	return nil
}

// cleanPath also takes backslashes, so that a file written on Windows works everywhere.
func cleanPath(file string) string {
	return path.Clean(strings.ReplaceAll(file, `\`, "/"))
}

// readWorkflows reads the files that the project file names, and the subworkflows that lie beside them.
func (p *Project) readWorkflows(file File) {
	for i, name := range file.Workflows {
		p.readNamed(name, fmt.Sprintf("/workflows/%d", i))
	}
	for _, name := range slices.Sorted(maps.Keys(file.Versions)) {
		at := string(jsontext.Pointer("/versions").AppendToken(name))
		if file.Versions[name] < 1 {
			p.report(at, "a version is 1 or more")
		}
		if w := p.readNamed(name, at); w != nil {
			w.Version = file.Versions[name]
		}
	}
	for i, d := range p.Deployments {
		if d.Workflow != "" {
			p.Deployments[i].Workflow = cleanPath(d.Workflow)
			p.readNamed(d.Workflow, p.Origin(fmt.Sprintf("/deployments/%d/workflow", i)))
		}
	}
	for i := 0; i < len(p.Workflows); i++ { // The list grows.
		p.readSubworkflows(p.Workflows[i])
	}
	p.checkNames()
	// The second pass settles a circle of start steps in favour of the subworkflows.
	p.sortAfter(func(w *Workflow) []*Workflow { return slices.Concat(p.needed(w), p.startedBy(w)) })
	p.sortAfter(p.needed)
}

// readNamed reads a file that the project file names at a pointer. It returns nil if it has reported a mistake.
func (p *Project) readNamed(file, at string) *Workflow {
	file = cleanPath(file)
	if path.IsAbs(file) || filepath.IsAbs(file) {
		p.report(at, "give the path of %s from the project's folder, so that it works in every clone", file)
		return nil
	}
	w, err := p.read(file)
	if errors.Is(err, fs.ErrNotExist) {
		p.report(at, "there is no file %s; a path starts at the project's folder", file)
	} else if err != nil {
		p.report(at, "%v", err)
	}
	return w
}

// readSubworkflows looks beside a workflow for each subworkflow that the project lacks, in a file of its name.
func (p *Project) readSubworkflows(parent *Workflow) {
	for _, child := range parent.subworkflows {
		name := child.ID
		for _, extension := range []string{".json", ".yaml", ".yml"} {
			isKnown := slices.ContainsFunc(p.named(name), func(w *Workflow) bool { return w.Version == 0 })
			if isKnown || strings.ContainsAny(name, `/\`) {
				break
			}
			_, err := p.read(path.Join(path.Dir(parent.File), name+extension))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				p.mistakes = append(p.mistakes, parent.At("", err.Error()))
			}
		}
	}
}

// read adds a file to the project's workflows, unless it is there.
func (p *Project) read(file string) (*Workflow, error) {
	if known := p.Workflow(file); known != nil {
		return known, nil
	}
	text, err := ReadText(filepath.Join(p.Dir, filepath.FromSlash(file)))
	if err != nil {
		return nil, err
	}
	w := &Workflow{Text: text, File: file}
	w.Document, w.Unreadable = text.Parse()
	var document map[string]any
	_ = json.Unmarshal(w.Document, &document) // The check reports what is no workflow.
	w.Name, _ = document["name"].(string)
	w.noteReferences(document["steps"])
	p.Workflows = append(p.Workflows, w)
	return w, nil
}

// noteReferences finds the subworkflows and start steps at any depth. It leaves out the keys that hold data.
func (w *Workflow) noteReferences(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			w.noteReferences(item)
		}
	case map[string]any:
		if name, ok := value["workflow"].(string); ok {
			version, _ := value["version"].(float64)
			w.subworkflows = append(w.subworkflows, record.ArtifactRef{ID: name, Version: int(version)})
		}
		if id, ok := value["start"].(string); ok {
			w.started = append(w.started, id)
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains([]string{"input", "output", "value", "set"}, key) {
				w.noteReferences(value[key])
			}
		}
	}
}

// named returns the files that hold a workflow, the current one last.
func (p *Project) named(name string) []*Workflow {
	files := slices.DeleteFunc(slices.Clone(p.Workflows), func(w *Workflow) bool { return w.Name != name })
	slices.SortStableFunc(files, func(a, b *Workflow) int { return cmp.Compare(a.rank(), b.rank()) })
	return files
}

// rank orders the versions of a workflow. A file without a number is the newest.
func (w *Workflow) rank() int { return cmp.Or(w.Version, math.MaxInt) }

// checkNames reports two files that hold the same version of a workflow.
func (p *Project) checkNames() {
	for i, w := range p.Workflows {
		for _, other := range p.Workflows[:i] {
			if w.Name != "" && w.Name == other.Name && w.Version == other.Version {
				message := fmt.Sprintf(`%s is also named %q; rename one, or give the older one a number in "versions"`, other.File, w.Name)
				p.mistakes = append(p.mistakes, w.At("/name", message))
			}
		}
	}
}

// needed returns the workflows that must be saved before one: its older versions, and its subworkflows.
func (p *Project) needed(w *Workflow) []*Workflow {
	needed := slices.DeleteFunc(p.named(w.Name), func(other *Workflow) bool { return other.rank() >= w.rank() })
	for _, child := range w.subworkflows {
		for _, file := range p.named(child.ID) {
			isLater := child.Version > 0 && file.rank() > child.Version
			if child.ID != w.Name && !isLater {
				needed = append(needed, file)
			}
		}
	}
	return needed
}

// startedBy returns the workflows of the project's deployments that a workflow starts.
func (p *Project) startedBy(w *Workflow) []*Workflow {
	var started []*Workflow
	for _, d := range p.Deployments {
		if !slices.Contains(w.started, d.ID) {
			continue
		}
		if target := p.Workflow(d.Workflow); target != nil {
			started = append(started, target)
		}
	}
	return started
}

// sortAfter moves each workflow behind those that come first for it, as far as circles allow.
func (p *Project) sortAfter(first func(*Workflow) []*Workflow) {
	var sorted []*Workflow
	visited := map[*Workflow]bool{}
	var visit func(*Workflow)
	visit = func(w *Workflow) {
		if visited[w] {
			return
		}
		visited[w] = true
		for _, earlier := range first(w) {
			visit(earlier)
		}
		sorted = append(sorted, w)
	}
	for _, w := range p.Workflows {
		visit(w)
	}
	p.Workflows = sorted
}

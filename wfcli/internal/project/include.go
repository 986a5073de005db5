package project

import (
	"path/filepath"
)

// None returns the project of files that belong to none. Its Path is "", and its folder is the working directory.
func None() *Project { return &Project{Dir: "."} }

// Include returns the workflow at a path from the working directory. If the project
// doesn't have that file, it gains it, and the subworkflows that lie beside it.
func (p *Project) Include(path string) (*Workflow, error) {
	file, err := RelativeTo(p.Dir, path)
	if err != nil {
		return nil, err
	}
	known := len(p.Workflows)
	w, err := p.read(filepath.ToSlash(file))
	if err != nil {
		return nil, err
	}
	w.Path = path // Messages name it as the user did.
	if w.Unreadable != nil {
		w.Unreadable.File = path
	}
	for i := known; i < len(p.Workflows); i++ { // The list grows.
		p.readSubworkflows(p.Workflows[i])
	}
	if len(p.mistakes) > 0 {
		return nil, p.mistakes
	}
	return w, nil
}

// RelativeTo returns the path that leads from a folder to a file. Both are given from the working directory.
func RelativeTo(dir, path string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.Rel(dir, path)
}

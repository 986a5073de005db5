package python

import (
	"bytes"
	"os"
	"slices"
)

// moduleFile is one of the project's modules, as a worker read it.
type moduleFile struct {
	Module string `json:"module"`
	Path   string `json:"path"`
	Source []byte `json:"source"`
	// Missing marks a place where a failed import looked, so that creating the file is a change.
	Missing bool `json:"missing,omitempty"`
}

// hasChanged reports whether the file on disk differs from what the worker read. It compares
// contents, because a save can keep both a file's size and its time.
func (f moduleFile) hasChanged() bool {
	source, err := os.ReadFile(f.Path)
	isMissing := err != nil
	return isMissing != f.Missing || !bytes.Equal(source, f.Source)
}

func anyChanged(files []moduleFile) bool { return slices.ContainsFunc(files, moduleFile.hasChanged) }

// filesOf returns what the workers have read between them. They differ in the modules that
// a function has imported later.
func filesOf(workers []*worker) []moduleFile {
	var files []moduleFile
	latest := map[string]moduleFile{}
	for _, w := range workers {
		for _, file := range w.files() {
			known, isKnown := latest[file.Module]
			if isKnown && known.Path == file.Path && bytes.Equal(known.Source, file.Source) {
				continue
			}
			latest[file.Module] = file
			files = append(files, file)
		}
	}
	return files
}

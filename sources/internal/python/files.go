package python

import (
	"bytes"
	"os"
	"slices"
)

// file is one of the project's modules, as a worker read it.
type file struct {
	Module string `json:"module"`
	Path   string `json:"path"`
	Source []byte `json:"source"`
	// Missing marks a place where a failed import looked.
	Missing bool `json:"missing,omitempty"`
}

// changed compares contents, for a save can keep both a file's size and its time.
func changed(files []file) bool {
	return slices.ContainsFunc(files, func(f file) bool {
		source, err := os.ReadFile(f.Path)
		return (err != nil) != f.Missing || !bytes.Equal(source, f.Source)
	})
}

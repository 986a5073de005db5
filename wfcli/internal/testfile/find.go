package testfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var testName = regexp.MustCompile(`(?i)\.test\.(json|yaml|yml)$`)

// IsTest reports whether a path has the name of a test file.
func IsTest(path string) bool { return testName.MatchString(path) }

// Find returns the files among the paths, and the test files in and below the folders among them, each once.
// It leaves out hidden files and folders, and node_modules.
func Find(paths []string) ([]string, error) {
	var found []string
	add := func(path string) {
		if path = filepath.Clean(path); !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			add(root)
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == "." {
				return err
			}
			isLeftOut := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
			if isLeftOut && entry.IsDir() {
				return fs.SkipDir
			}
			if !isLeftOut && !entry.IsDir() && IsTest(path) {
				add(filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

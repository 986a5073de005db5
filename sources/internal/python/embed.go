package python

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed py/*.py
var embedded embed.FS

// Authoring returns the source code of wf_authoring, the module that a user's code imports.
func Authoring() string { return workerModules()["wf_authoring"] }

// workerModules returns the worker's source code by module name.
func workerModules() map[string]string {
	code := map[string]string{}
	entries, _ := fs.ReadDir(embedded, "py") // Embedded files can't fail to be read.
	for _, entry := range entries {
		text, _ := embedded.ReadFile("py/" + entry.Name())
		code[strings.TrimSuffix(entry.Name(), ".py")] = string(text)
	}
	return code
}

// interpreterArgs makes Python run py/wf_boot.py, which reads the other modules from its input.
// -B keeps Python from writing bytecode into the project, and -u from buffering its output.
func interpreterArgs() []string {
	return []string{"-B", "-u", "-c", workerModules()["wf_boot"]}
}

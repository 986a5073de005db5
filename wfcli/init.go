package wfcli

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/sources"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/testfile"
)

//go:embed starter/*.json starter/*.py
var starter embed.FS

// starterFile is one file of a new project.
type starterFile struct {
	name, text string
	// purpose is shown beside the name.
	purpose string
	// goesWith names an earlier file. Beside a user's own of that name, this one would mislead, and is left out.
	goesWith string
	// advice is for a user's own file, unless that holds this text already.
	advice string
}

func starterFiles() []starterFile {
	embedded := func(name, purpose, goesWith string) starterFile {
		data, _ := starter.ReadFile("starter/" + name) // Embedded files can't fail to be read.
		return starterFile{name: name, text: string(data), purpose: purpose, goesWith: goesWith}
	}
	return []starterFile{
		embedded("wf.config.json", "the store and the sources", ""),
		embedded("workflow.json", "a workflow", ""),
		embedded("input.json", "its input", "workflow.json"),
		embedded("workflow.test.json", "its test", "workflow.json"),
		embedded("wf.project.json", "what is deployed", "workflow.json"),
		embedded("nodes.py", "Python steps; switch them on in the config", "wf.config.json"),
		{
			name:    "wf_authoring.py",
			text:    sources.PythonAuthoring(),
			purpose: "for your editor and mypy",
			advice:  "not this version's: delete it and run init again",
		},
		{
			name:    ".gitignore",
			text:    ".wf_store/\n",
			purpose: "keeps the store out of git",
			advice:  "add the line .wf_store/ to it",
		},
	}
}

// fileReport says what became of a starterFile.
type fileReport struct {
	File string `json:"file"`
	// Status is created or kept.
	Status string `json:"status"`
	Note   string `json:"note"`
	// isUsers says that the file was there already, with a text of the user's own.
	isUsers bool
}

func initCommand() *cli.Command {
	return &cli.Command{
		Usage: "Start a project: a config, a project file, and a workflow with an input and a test. " +
			"No file is overwritten.",
		ArgsUsage:   "[DIR]",
		Description: "DIR: Made if need be (default: the working directory)",
		Action:      action((*session).initProject),
	}
}

func (s *session) initProject() error {
	if err := s.refuseArguments(s.cli.Args().Tail()); err != nil {
		return err
	}
	dir := filepath.Clean(s.cli.Args().First())
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var files []fileReport
	isUsers := map[string]bool{}
	for _, f := range starterFiles() {
		if isUsers[f.goesWith] || f.isThereAsYAML(dir) {
			continue
		}
		report, err := f.create(dir)
		if err != nil {
			return err
		}
		files = append(files, report)
		isUsers[f.name] = report.isUsers
	}
	isSample := !isUsers["workflow.json"] && !isUsers["input.json"]
	next := firstCommands(dir, isSample)
	if s.text {
		_, err := os.Stdout.WriteString(printerFor(os.Stdout).Steps(object.Encode(files), next))
		return err
	}
	return s.print(object.Encode(map[string]any{"files": files, "next": next}), nil)
}

// create writes the file, unless something in dir has its name.
func (f starterFile) create(dir string) (fileReport, error) {
	path := filepath.Join(dir, f.name)
	err := createFile(path, f.text)
	if errors.Is(err, fs.ErrExist) {
		return f.reportExisting(path), nil
	}
	return fileReport{File: f.name, Status: "created", Note: f.purpose}, err
}

// createFile writes a new file. Its error is fs.ErrExist if something has that path, be it a link.
func createFile(path, text string) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, writeErr := out.WriteString(text)
	if err := errors.Join(writeErr, out.Close()); err != nil {
		_ = os.Remove(path) // A second try would keep the half-written file.
		return err
	}
	return nil
}

// isThereAsYAML reports whether the user has a project file or a test in YAML, beside which this one would be a second.
func (f starterFile) isThereAsYAML(dir string) bool {
	mayBeYAML := slices.Contains(project.FileNames, f.name) || testfile.IsTest(f.name)
	stem := filepath.Join(dir, strings.TrimSuffix(f.name, ".json"))
	return mayBeYAML && (exists(stem+".yaml") || exists(stem+".yml"))
}

func (f starterFile) reportExisting(path string) fileReport {
	found, _ := os.ReadFile(path) // What can't be read counts as the user's.
	if strings.Contains(unixLines(string(found)), unixLines(f.text)) {
		return fileReport{File: f.name, Status: "kept", Note: f.purpose}
	}
	return fileReport{File: f.name, Status: "kept", Note: cmp.Or(f.advice, "yours"), isUsers: true}
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// firstCommands suggests running only the sample, which has no effects.
func firstCommands(dir string, isSample bool) []string {
	var commands []string
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir // cd would take it for an option.
	}
	if dir != "." {
		commands = append(commands, shellJoin("cd", dir))
	}
	wf := "wf "
	if os.Getenv("WF_CONFIG") != "" {
		wf += "--config wf.config.json " // The variable would win over the new config.
	}
	if isSample {
		return append(commands, wf+"publish workflow.json --input-file input.json")
	}
	return append(commands, wf+"publish workflow.json --dry-run")
}

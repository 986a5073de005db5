package wfcli

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/sources"
	"github.com/wf/wf/wfcli/internal/object"
)

//go:embed starter/*.json starter/*.py
var starter embed.FS

// starterFile is one file of a new project.
type starterFile struct {
	name, text, purpose string
	// with names an earlier file. Beside a user's own of that name, this one would mislead.
	with string
	// advice is for a user's own file, unless that holds this text already.
	advice string
}

func starterFiles() []starterFile {
	text := func(name string) string {
		data, _ := starter.ReadFile("starter/" + name) // Embedded files can't fail to be read.
		return string(data)
	}
	return []starterFile{
		{name: "wf.config.json", text: text("wf.config.json"), purpose: "the store and the sources"},
		{name: "workflow.json", text: text("workflow.json"), purpose: "a workflow"},
		{name: "input.json", text: text("input.json"), purpose: "its input", with: "workflow.json"},
		{name: "nodes.py", text: text("nodes.py"), purpose: "Python steps; switch them on in the config", with: "wf.config.json"},
		{name: "wf_authoring.py", text: sources.PythonAuthoring(), purpose: "for your editor and mypy", advice: "not this version's: delete it and run init again"},
		{name: ".gitignore", text: ".wf_store/\n", purpose: "keeps the store out of git", advice: "add the line .wf_store/ to it"},
	}
}

// placed says what became of a starterFile.
type placed struct {
	File   string `json:"file"`
	Status string `json:"status"`
	Note   string `json:"note"`
}

func initCommand() *cli.Command {
	return &cli.Command{
		Usage:       "Start a project: a config, and a workflow and input that run as they are. No file is overwritten.",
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
	var files []placed
	users := map[string]bool{}
	for _, f := range starterFiles() {
		if users[f.with] {
			continue
		}
		result, isOurs, err := f.place(dir)
		if err != nil {
			return err
		}
		files, users[f.name] = append(files, result), !isOurs
	}
	next := firstCommands(dir, !users["workflow.json"] && !users["input.json"])
	if s.text {
		_, err := os.Stdout.WriteString(printerFor(os.Stdout).Steps(object.Encode(files), next))
		return err
	}
	return s.print(object.Encode(map[string]any{"files": files, "next": next}), nil)
}

// place writes the file unless something has its name, and reports whether dir now has this text.
func (f starterFile) place(dir string) (result placed, isOurs bool, err error) {
	path := filepath.Join(dir, f.name)
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		found, _ := os.ReadFile(path) // What can't be read is the user's.
		if strings.Contains(unixLines(string(found)), unixLines(f.text)) {
			return placed{f.name, "kept", f.purpose}, true, nil
		}
		return placed{f.name, "kept", cmp.Or(f.advice, "yours")}, false, nil
	} else if err != nil {
		return result, false, err
	}
	_, err = out.WriteString(f.text)
	if err = errors.Join(err, out.Close()); err != nil {
		_ = os.Remove(path) // A second try would keep the half.
	}
	return placed{f.name, "created", f.purpose}, true, err
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// firstCommands suggests running only the sample, which has no effects.
func firstCommands(dir string, isSample bool) (commands []string) {
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	if dir != "." {
		commands = append(commands, shellJoin("cd", dir))
	}
	wf := "wf "
	if os.Getenv("WF_CONFIG") != "" {
		wf += "--config wf.config.json "
	}
	if isSample {
		return append(commands, wf+"publish workflow.json --input-file input.json")
	}
	return append(commands, wf+"publish workflow.json --dry-run")
}

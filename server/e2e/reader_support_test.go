package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

var (
	// pageBlock matches a fenced block, with the last line of text before it if there is one.
	pageBlock = regexp.MustCompile("(?m)^(?:([^`\n].*)\n\n)?```(\\w+)\n((?s:.*?))```$")
	saveAs    = regexp.MustCompile("Save .* as `([^`]+)`:$")
	runID     = regexp.MustCompile(`\brun_\w{20}\b`)
	spaces    = regexp.MustCompile(` +`)
)

// reader is a newcomer with a clone and an empty home folder, who does what a page says:
//
//   - A block after "Save … as `NAME`:" becomes that file.
//   - The commands of an sh block are run, and a text block that follows shows what the last of them prints.
//   - The reader's own port stands for 8765, and the id of the run printed last for a run's id.
type reader struct {
	t    *testing.T
	home *harness.Project
	// bin is where go install puts wf. It is the whole PATH, so a page can need no other program.
	bin string
	// dir is the working directory.
	dir string
	// last is the latest command, and lastRun the id of the run that was printed last.
	last, lastRun string
	// failed is the command that has failed, until the page shows that it does.
	failed  string
	printed transcript
}

func newReader(t *testing.T) *reader {
	home := harness.New(t, `{"version": 1}`)
	if err := os.Remove(filepath.Join(home.Dir, harness.ConfigName)); err != nil {
		t.Fatal(err)
	}
	return &reader{t: t, home: home, bin: t.TempDir(), dir: home.Dir, printed: transcript{}}
}

func (r *reader) follow(path string) {
	page := strings.ReplaceAll(projectFile(r.t, path), "8765", strconv.Itoa(r.home.Port))
	blocks := pageBlock.FindAllStringSubmatch(page, -1)
	if fences := strings.Count(page, "```"); fences != 2*len(blocks) {
		r.t.Fatalf("%s has %d fences, and %d blocks were understood", path, fences, len(blocks))
	}
	for _, block := range blocks {
		before, language, text := block[1], block[2], block[3]
		switch name := saveAs.FindStringSubmatch(before); {
		case name != nil:
			r.save(name[1], text)
		case language == "sh":
			for _, command := range shellCommands(block[0]) {
				r.requireSuccess()
				r.run(command)
			}
		case language == "text":
			r.expect(text)
		}
	}
	r.requireSuccess()
}

func (r *reader) save(name, text string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) requireSuccess() {
	if r.failed != "" {
		r.t.Fatalf("%s\nfailed:\n%s", r.failed, r.printed[r.failed])
	}
}

func (r *reader) run(command string) {
	r.last = command
	switch {
	case strings.HasPrefix(command, "go test "):
		// That is this test. TestCIRunsTheReadmesTestCommand covers it.
	case strings.HasPrefix(command, "go "):
		r.printed[command] = r.runInClone(command)
	case command == "wf serve":
		server := harness.Start(r.t, r.shell("exec wf serve --port "+strconv.Itoa(r.home.Port)))
		server.AwaitLog(r.home.URL("/mcp"))
		r.printed[command] = server.Log()
	default:
		r.printed[command] = r.runAtHome(command)
	}
	if id := runID.FindString(r.printed[command]); id != "" {
		r.lastRun = id
	}
}

func (r *reader) runInClone(command string) string {
	if strings.HasPrefix(command, "go run ") {
		command += " --format text"
	}
	// A config elsewhere keeps the store out of the checkout.
	config := filepath.Join(harness.New(r.t, `{"version": 1}`).Dir, harness.ConfigName)
	return runScript(r.t, harness.Root(r.t), command, "GOBIN="+r.bin, "WF_CONFIG="+config)
}

func (r *reader) runAtHome(command string) string {
	// wf prints text as it does on a terminal. The directory in which the command ends follows its output.
	script := `wf() { command wf "$@" --format text; }` + "\n" +
		runID.ReplaceAllString(command, r.lastRun) + "\n" +
		`status=$?; echo "cwd=$PWD"; exit $status`
	result := harness.Start(r.t, r.shell(script)).Wait()
	output, dir, _ := strings.Cut(result.Stdout, "cwd=")
	r.dir = strings.TrimSpace(dir)
	if result.Exit != 0 {
		r.failed = command
	}
	return output + result.Stderr
}

func (r *reader) shell(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = r.dir
	cmd.Env = []string{"HOME=" + r.home.Dir, "PATH=" + r.bin}
	return cmd
}

// expect compares the last command's output with what the page shows.
func (r *reader) expect(shown string) {
	pattern := outputPattern(shown)
	matches := func() bool { return pattern.MatchString(spaces.ReplaceAllString(r.printed[r.last], " ")) }
	if strings.HasPrefix(r.last, "wf run list ") { // The page tells its reader to wait for a schedule first.
		harness.Eventually(r.t, "the schedule's run in "+r.last, func() bool {
			r.run(r.last)
			return matches()
		})
	}
	if !matches() {
		r.t.Fatalf("%s\nprinted:\n%s\nThe page shows:\n%s", r.last, r.printed[r.last], shown)
	}
	if strings.Contains(shown, " 1 error,") { // The page says that the command fails.
		r.failed = ""
	}
}

// outputPattern matches a whole output, with single spaces. In shown, … stands for any text, and a run's id for any other.
func outputPattern(shown string) *regexp.Regexp {
	pattern := regexp.QuoteMeta(spaces.ReplaceAllString(shown, " "))
	pattern = regexp.MustCompile(`(?m)^…\n`).ReplaceAllString(pattern, `(?:.*\n)?`)
	pattern = strings.ReplaceAll(pattern, "…", ".*")
	pattern = runID.ReplaceAllString(pattern, `run_\w+`)
	return regexp.MustCompile(`(?s)^` + pattern + `$`)
}

//go:build unix

package wfcli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"
)

// screen is a program on a pseudo-terminal.
type screen struct {
	t      *testing.T
	tty    *os.File
	cmd    *exec.Cmd
	unread string
}

func onTerminal(t *testing.T, dir string, columns int, env []string, words ...string) *screen {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TERM=xterm", "LANG=C.UTF-8"}, env...)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: uint16(columns)})
	must(t, err)
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait()
		_ = tty.Close()
	})
	return &screen{t: t, tty: tty, cmd: cmd}
}

func (s *screen) typeIn(keys string) {
	_, err := s.tty.WriteString(keys)
	must(s.t, err)
}

func (s *screen) read() bool {
	buffer := make([]byte, 4096)
	n, err := s.tty.Read(buffer)
	s.unread += string(buffer[:n])
	return err == nil
}

// until returns what is written up to the end of the pattern's next match.
func (s *screen) until(pattern string) (text string) {
	s.t.Helper()
	for re, open := regexp.MustCompile(pattern), true; ; open = s.read() {
		if at := re.FindStringIndex(s.unread); at != nil {
			text, s.unread = s.unread[:at[1]], s.unread[at[1]:]
			return text
		}
		if !open {
			s.t.Fatalf("%v never wrote %s:\n%q", s.cmd.Args, pattern, s.unread)
		}
	}
}

func (s *screen) rest() string {
	for s.read() {
	}
	return strings.ReplaceAll(s.unread, "\r\n", "\n")
}

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

var (
	ownEscapes = regexp.MustCompile("\x1b\\[\\d+m|\r\x1b\\[K")
	runID      = regexp.MustCompile(`run_\w+`)
)

const askingWorkflow = `{
  "name": "ask",
  "description": "請求書を送る前に、担当者の承認を求めます。請求書を送る前に、担当者の承認を求めます。 \u001b]0;title\u0007 and more words",
  "steps": [
    {"id": "keep", "use": "wf.std.constant", "input": {"value": "${input}"}},
    {"id": "ask", "interrupt": {"message": "Send \u001b[2J the invoice, which has been waiting for a good deal longer than anyone would like?",
      "request": "${input}", "outcomes": ["yes", "no"]}, "next": {"yes": "$end", "no": "stop"}},
    {"id": "stop", "fail": "refused \u009b2J by someone who had a long reason for it, and wrote all of that reason down"}
  ]
}`

func TestEveryTableFitsAndDataStaysText(t *testing.T) {
	t.Parallel()
	dir := folderWith(t, map[string]string{"ask.json": askingWorkflow, "wrong.json": strings.Replace(askingWorkflow, "constant", "constnat", 1)})
	show := func(columns int, line string) string {
		t.Helper()
		text := ownEscapes.ReplaceAllString(onTerminal(t, dir, columns, nil, append([]string{"wf"}, strings.Fields(line)...)...).rest(), "")
		if strings.ContainsAny(text, "\x1b\a\u009b\r") || strings.TrimSpace(text) == "" {
			t.Errorf("wf %s wrote %q", line, text)
		}
		for shown := range strings.Lines(text) {
			isForPasting := strings.HasPrefix(shown, "  wf ") || strings.HasPrefix(shown, "  fix: ") || strings.Contains(shown, filepath.Base(filepath.Dir(dir)))
			if uniseg.StringWidth(shown) > columns && !isForPasting {
				t.Errorf("wf %s is wider than %d columns: %s", line, columns, shown)
			}
		}
		return text
	}
	asked := show(80, `publish ask.json --input {"k\u001b[1A":"\u001b[31m"}`)
	run := runID.FindString(asked)
	show(80, "trigger save nightly --deployment ask.default --cron @daily --timezone Europe/Berlin")
	for _, columns := range []int{80, 140} {
		for _, line := range []string{
			"--help", "publish --help", "status", "source list", "cap list", "artifact list", "deploy list", "publish wrong.json", "draft list",
			"run list", "run inspect " + run, "run trace " + run, "run delete " + run, "trigger list", "trigger inspect nightly",
		} {
			show(columns, line)
		}
	}
	if status := show(80, "status"); !strings.HasPrefix(status, "Needs attention:") || !strings.Contains(status, run) {
		t.Errorf("the status doesn't start with the run that waits:\n%s", status)
	}
	resume := regexp.MustCompile(`wf (run resume .* --outcome no)\n`).FindStringSubmatch(asked)
	if resume == nil || !strings.Contains(show(80, resume[1]), `refused \u009b2J`) {
		t.Errorf("no command here refuses the run:\n%s", asked)
	}
	show(80, "run trace "+run)
}

func TestColourIsForTerminalsThatWantIt(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		for _, command := range []string{"status", "stauts"} {
			if text := onTerminal(t, t.TempDir(), 80, []string{setting}, "wf", command).rest(); strings.Contains(text, "\x1b") != want {
				t.Errorf("with %s, wf %s wrote %q", setting, command, text)
			}
		}
	}
	if text := onTerminal(t, t.TempDir(), 80, nil, "sh", "-c", "wf status --format text | cat").rest(); strings.Contains(text, "\x1b") {
		t.Errorf("a pipe got %q", text)
	}
}

func TestProgressStaysOnOneLineAndCtrlCSaysHowToGoOn(t *testing.T) {
	t.Parallel()
	dir := folderWith(t, map[string]string{"nap.json": `{"name": "nap", "steps": [{"id": "first", "value": 1}, {"id": "nap", "sleep": "1h"}]}`})
	s := onTerminal(t, dir, 60, []string{"NO_COLOR=1"}, "wf", "publish", "nap.json", "--input", "{}")
	s.until("\r\x1b\\[Kwaiting ")
	line := "waiting " + strings.TrimSuffix(s.until("\r"), "\r")
	if !regexp.MustCompile(`^waiting \w+, wakes in \w+, 1 done, last first \(ok\)`).MatchString(line) || uniseg.StringWidth(line) >= 60 {
		t.Errorf("the progress is %q", line)
	}
	s.typeIn("\x03")
	if rest := s.rest(); !regexp.MustCompile(`\n  wf run inspect run_\w+ --wait-seconds \d+\n$`).MatchString(rest) {
		t.Errorf("after Ctrl-C: %q", rest)
	}
}

func TestTabCompletesInEachShell(t *testing.T) {
	t.Parallel()
	for name, shell := range map[string]struct{ options, setup string }{
		"bash": {"--norc -i", `eval "$(wf completion bash)"`},
		"zsh":  {"-f -i", `bindkey -e; autoload -U compinit; compinit -u -D; eval "$(wf completion zsh)"`},
		"fish": {"--no-config --private -i", `wf completion fish | source`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "true" {
				t.Skip("needs " + name)
			}
			dir := folderWith(t, map[string]string{"my flow.json": "", "some.json": ""})
			s := onTerminal(t, dir, 200, nil, append([]string{name}, strings.Fields(shell.options)...)...)
			s.typeIn(shell.setup + "; printf '<%s>' ready\n")
			s.until("<ready>")
			for typed, want := range map[string]string{
				"wf ru\tsta\tx --wait\t":                   "wf|run|start|x|--wait-seconds",
				"wf --url http://h:1/rpc --loc\tarti\tg\t": "wf|--url|http://h:1/rpc|--local|artifact|graph",
				"wf publish my\t--input-file so\t":         "wf|publish|my flow.json|--input-file|some.json",
				"wf --config=so\tstatus --format t\t":      "wf|--config=some.json|status|--format|text",
				"wf --format=j\tcompletion z\t":            "wf|--format=json|completion|zsh",
				"wf run inspect so\t":                      "wf|run|inspect|so",
			} {
				// Ctrl-A goes back to the start, to print the line in place of running it.
				s.typeIn(typed + "\x01printf '%s|' \x05; printf '<%s>' end\n")
				if got := s.until("<end>"); !strings.HasSuffix(got, want+"|<end>") {
					t.Errorf("%q became %q", typed, got[max(0, len(got)-80):])
				}
			}
		})
	}
}

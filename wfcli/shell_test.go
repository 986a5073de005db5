package wfcli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/view"
)

// echoParams is wf for sample, printing the parameters that it would send.
func echoParams() {
	app := newApp([]core.Operation{sample})
	app.Command("thing").Command("try-out").Action = action(func(s *session) error {
		params, err := s.params(sample)
		fmt.Printf("%s\n", params.JSON())
		return err
	})
	os.Exit(run(app, os.Args[1:]))
}

func TestAWrittenCommandSendsTheSameParams(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	texts := []string{"", "a b", "it's", `"$(false)" $HOME \n !! *`, "`false`;", "-x", "--", "=ls", "~", "#", "a,b", "é\n'\x1b[2J1\u009b\u202e"}
	for _, text := range texts {
		params := object.Encode(map[string]any{
			"id": text, "workflow": map[string]string{"name": text}, "from_step": text,
			"limit": int64(9007199254740993), "ratio": -0.5, "confirm": text != "", "input": text, "from_calls": []string{text, "b"},
			"bindings": []map[string]string{{"logical_source": "a,b", "concrete_source": "c" + text}, {"logical_source": "d", "concrete_source": "e"}},
		})
		command := commandWriter{operations: []core.Operation{sample}}.command(sample.Name, object.Parse(params))
		if view.Line(command) != command {
			t.Errorf("control characters in %q", command)
		}
		shell := exec.Command("bash", "-c", `wf() { echo-params "$@"; }; `+command)
		shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "WF_CONFIG=")
		out, err := shell.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		if diff := cmp.Diff(decode(t, params), decode(t, out)); diff != "" {
			t.Errorf("%s:\n%s", command, diff)
		}
	}
}

func TestAWrittenCommandHasPlaceholders(t *testing.T) {
	s := commandWriter{operations: []core.Operation{sample}, target: []string{"--config", "my config.json"}}
	got := s.command(sample.Name, object.Parse([]byte(`{"workflow": "<file>", "input": "<input>", "bindings": "<bindings>"}`)))
	want := `wf --config 'my config.json' thing try-out '<id>' '<file>' --input '<input>' --binding '<bindings>'`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// A parameter named like a global flag, say, would panic in the flag package.
func TestEveryCommandHasDistinctFlags(t *testing.T) {
	var visit func(commands []*cli.Command)
	visit = func(commands []*cli.Command) {
		for _, command := range commands {
			seen := map[string]bool{"help": true, "h": true}
			for _, flag := range command.Flags {
				if seen[flag.Names()[0]] {
					t.Errorf("%s has --%s twice", command.HelpName, flag.Names()[0])
				}
				seen[flag.Names()[0]] = true
			}
			if command.Action != nil && command.Subcommands != nil {
				t.Errorf("%s is both a command and a group", command.HelpName)
			}
			visit(command.Subcommands)
		}
	}
	visit(newApp(core.Operations()).Commands)
}

func decode(t *testing.T, data []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

package python

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"go.uber.org/goleak"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	testLimit   = 1 << 20
	testTimeout = 2 * time.Minute
)

type object = map[string]any

// interpreter is $WF_TEST_PYTHON, else python3 without the slow shims of version managers.
var interpreter = sync.OnceValue(func() string {
	name := cmp.Or(os.Getenv("WF_TEST_PYTHON"), "python3")
	path, _ := exec.Command(name, "-c", "import sys; print(sys.executable)").Output()
	return cmp.Or(strings.TrimSpace(string(path)), name)
})

// fixture is a source, and the log that it writes.
type fixture struct {
	*source
	t   *testing.T
	log *logLines
}

// open makes a source of the module in dir. A setting of nil is left out.
func open(t *testing.T, dir, module string, more object) fixture {
	t.Helper()
	settings := object{"module": module, "python": interpreter()}
	for key, value := range more {
		if settings[key] = value; value == nil {
			delete(settings, key)
		}
	}
	log := &logLines{grew: make(chan struct{})}
	access, own := auth.New(nil, marshal(t, settings))
	made, problems := New(family.Setup{
		ID: "test", Dir: dir, Settings: own, Auth: access, MaxValueBytes: testLimit,
		Logger: slog.New(slog.NewTextHandler(log, nil)),
	})
	if problems != nil {
		t.Fatal(problems)
	}
	t.Cleanup(func() { _ = made.(*source).Close() })
	return fixture{made.(*source), t, log}
}

func (f fixture) list() *capability.Listing {
	f.t.Helper()
	listing, err := f.List(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	return listing
}

func (f fixture) contract(name string) capability.Capability {
	f.t.Helper()
	for _, c := range f.list().Capabilities {
		if c.Name == name {
			return c
		}
	}
	f.t.Fatalf("no function %s: %v", name, f.list().Diagnostics)
	return capability.Capability{}
}

func (f fixture) call(name, input string) capability.Result {
	ctx, cancel := context.WithTimeout(f.t.Context(), testTimeout)
	defer cancel()
	return f.Call(ctx, capability.Call{Capability: name, Input: json.RawMessage(input)})
}

// output makes a call that succeeds, and holds both its ends to the function's schemas.
func (f fixture) output(name, input string) string {
	f.t.Helper()
	result := f.call(name, input)
	if result.Error != nil {
		f.t.Fatalf("%s(%s): %s %s", name, input, result.Error.Message, result.Error.Data)
	}
	fits(f.t, f.contract(name).InputSchema, input)
	fits(f.t, f.contract(name).OutputSchema, string(result.Output))
	return string(result.Output)
}

func (f fixture) gives(name, input, want string) {
	f.t.Helper()
	sameJSON(f.t, f.output(name, input), want)
}

// begin makes a call in the background, and returns once the function prints "waiting".
func (f fixture) begin(ctx context.Context, name string) <-chan capability.Result {
	f.t.Helper()
	result := make(chan capability.Result, 1)
	go func() { result <- f.Call(ctx, capability.Call{Capability: name}) }()
	f.logs("waiting")
	return result
}

func (f fixture) logs(text string) {
	f.t.Helper()
	for deadline := time.After(testTimeout); ; {
		all, grew := f.log.read()
		if strings.Contains(all, text) {
			return
		}
		select {
		case <-grew:
		case <-deadline:
			f.t.Fatalf("the log lacks %q:\n%s", text, all)
		}
	}
}

type logLines struct {
	mu   sync.Mutex
	text bytes.Buffer
	grew chan struct{}
}

func (l *logLines) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.grew)
	l.grew = make(chan struct{})
	return l.text.Write(line)
}

func (l *logLines) read() (string, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String(), l.grew
}

func failed(t *testing.T, result capability.Result, delivery capability.Delivery, code string, parts ...string) {
	t.Helper()
	if result.Error == nil {
		t.Fatalf("got the output %.200s, want the error %s", result.Output, code)
	}
	if result.Delivery != delivery || result.Error.Code != code {
		t.Errorf("got %s with delivery %d, want %s with %d: %s", result.Error.Code, result.Delivery, code, delivery, result.Error.Message)
	}
	contains(t, result.Error.Message, parts...)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func sameJSON[Text string | json.RawMessage](t *testing.T, got Text, want string) {
	t.Helper()
	decode := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return value
	}
	if !gocmp.Equal(decode(string(got)), decode(want)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func fits(t *testing.T, rawSchema json.RawMessage, text string) {
	t.Helper()
	var schema jsonschema.Schema
	var value any
	must(t, json.Unmarshal(rawSchema, &schema))
	must(t, json.Unmarshal([]byte(text), &value))
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	must(t, err)
	if err := resolved.Validate(value); err != nil {
		t.Errorf("%.200s doesn't fit %s: %v", text, rawSchema, err)
	}
}

func marshal(t *testing.T, value any) json.RawMessage {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

func save(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o755))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/core/jsonfile"
)

// ConfigName is the config file of a Project.
const ConfigName = "wf.config.json"

const defaultPort = "8765"

// Project is a temporary directory with a config, and a port of its own.
type Project struct {
	Dir  string
	Port int
	// Env is added to the environment of the programs that start from now on.
	Env []string
	// MemoryCapKiB, if set, kills a server that asks for more memory. It works only on Linux.
	MemoryCapKiB int

	t testing.TB
}

// New returns a project with this config, in which the project's port replaces
// 8765. A config without transports gets /rpc and /mcp on that port.
func New(t testing.TB, config string) *Project {
	t.Helper()
	p := &Project{Dir: t.TempDir(), Port: FreePort(t), t: t}
	p.Write(ConfigName, p.ownPort(withTransports(t, config)))
	return p
}

// Example returns a copy of examples/<name>, in whose config and README the
// project's port replaces 8765. It lies at the same path under its temporary directory.
func Example(t testing.TB, name string) *Project {
	t.Helper()
	p := &Project{Dir: filepath.Join(t.TempDir(), "examples", name), Port: FreePort(t), t: t}
	source := os.DirFS(filepath.Join(Root(t), "examples", name))
	check(t, fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			isLeftover := isHidden(entry) || entry.Name() == "__pycache__" // Someone has tried the example.
			if path != "." && isLeftover {
				return fs.SkipDir
			}
			return nil
		}
		data, err := fs.ReadFile(source, path)
		if err != nil {
			return err
		}
		if path == ConfigName || path == "README.md" {
			data = []byte(p.ownPort(string(data)))
		}
		p.Write(path, string(data))
		return nil
	}))
	return p
}

// URL returns the address of a path, such as "/rpc", on the project's port.
func (p *Project) URL(path string) string { return fmt.Sprintf("http://127.0.0.1:%d%s", p.Port, path) }

// Write makes or replaces a file of the project.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.Dir, name)
	check(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(p.t, os.WriteFile(path, []byte(content), 0o644))
}

// Read returns a file of the project.
func (p *Project) Read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Dir, name))
	check(p.t, err)
	return string(data)
}

// Command prepares a program to run in the project's directory. wf and
// wf-rpc-server are first on its PATH, and the tester's own WF_ variables are left out.
func (p *Project) Command(name string, args ...string) *exec.Cmd {
	p.t.Helper()
	path := filepath.Dir(Binary(p.t, "wf")) + string(os.PathListSeparator) + os.Getenv("PATH")
	if name == "wf" || name == "wf-rpc-server" {
		name = Binary(p.t, name)
	}
	cmd := exec.Command(name, args...)
	cmd.Dir = p.Dir
	inherited := slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "WF_") })
	cmd.Env = slices.Concat(inherited, []string{"PATH=" + path}, p.Env)
	return cmd
}

// WF runs wf to its end.
func (p *Project) WF(args ...string) Result {
	p.t.Helper()
	return Start(p.t, p.Command("wf", args...)).Wait()
}

// ownPort replaces the default port with the project's.
func (p *Project) ownPort(text string) string {
	return strings.ReplaceAll(text, defaultPort, strconv.Itoa(p.Port))
}

// withTransports gives /rpc and /mcp to a config that has no transports.
func withTransports(t testing.TB, config string) string {
	t.Helper()
	clean, err := jsonfile.ToJSON(ConfigName, []byte(config))
	check(t, err)
	var file map[string]any
	decoder := json.NewDecoder(bytes.NewReader(clean))
	decoder.UseNumber()
	check(t, decoder.Decode(&file))
	server, _ := file["server"].(map[string]any)
	if server == nil {
		server = map[string]any{}
	}
	if server["transports"] != nil {
		return config
	}
	const transports = `[{"kind": "rpc_http", "port": 8765}, {"kind": "mcp_http", "port": 8765}]`
	server["transports"] = json.RawMessage(transports)
	file["server"] = server
	data, err := json.MarshalIndent(file, "", "  ")
	check(t, err)
	return string(data)
}

// Ports lie below those that the system hands out, so that no connection takes
// one while its server is down. Each test binary starts somewhere else.
const (
	firstPort = 10_000
	portCount = 20_000
)

var (
	portOffset = rand.Int64N(portCount)
	portsTried atomic.Int64
)

// FreePort returns a loopback port that is free now, and that no other test of this binary gets.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := firstPort + int((portOffset+portsTried.Add(1))%portCount)
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			check(t, listener.Close())
			return port
		}
	}
	t.Fatal("no free port")
	return 0
}

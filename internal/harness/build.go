package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/internal/pgtest"
)

// binDir holds the programs that the tests have built. Main makes it.
var binDir string

// Main runs the tests. Then it ends the PostgreSQL server that they shared, and
// removes the programs that they built.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "wf-bin-")
	if err != nil {
		panic(err)
	}
	binDir = dir
	defer os.RemoveAll(binDir)
	pgtest.Closing(m).Run()
}

// Binary returns the path of "wf" or "wf-rpc-server". Both are built on first use.
func Binary(t testing.TB, name string) string {
	t.Helper()
	check(t, build())
	return filepath.Join(binDir, name)
}

// MCPFixture returns the path of the MCP test server, which is built on first use.
func MCPFixture(t testing.TB) string {
	t.Helper()
	check(t, buildFixture())
	return filepath.Join(binDir, "fixture")
}

// Variant builds a program with other flags of go build, and returns its path.
func Variant(t testing.TB, pkg string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, goBuild(dir, append(flags, pkg)...))
	return filepath.Join(dir, filepath.Base(pkg))
}

// Root returns the directory of the module.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	check(t, err)
	return dir
}

var root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

var build = sync.OnceValue(func() error {
	return goBuild(binDir, "./wfcli/cmd/wf", "./server/cmd/wf-rpc-server")
})

var buildFixture = sync.OnceValue(func() error {
	return goBuild(binDir, "./sources/internal/mcp/testdata/fixture")
})

func goBuild(into string, args ...string) error {
	if into == "" {
		return errors.New("call harness.Main from TestMain")
	}
	dir, err := root()
	if err != nil {
		return err
	}
	cmd := exec.Command("go", append([]string{"build", "-o", into}, args...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return dependOn(dir)
}

// dependOn lists every directory of the module. go test notes that, and so
// reuses no cached result once the programs' source has changed.
func dependOn(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return nil
		}
		hasNoSource := isHidden(entry) || entry.Name() == "node_modules"
		if entry.IsDir() && hasNoSource {
			return fs.SkipDir
		}
		return nil
	})
}

func isHidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

//go:build unix

package sources_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core"
)

func TestAStartOutlastsWhoeverGaveUpOnIt(t *testing.T) {
	t.Parallel()
	// Like npx on its first download, it starts serving only once the file "go" is there.
	const script = `echo >> starts; until [ -e go ]; do sleep 0.02; done; rm go; exec "$0"`
	dir := t.TempDir()
	transport := object{"kind": "stdio", "command": "sh", "args": []string{"-c", script, fixture}}
	c := openWith(t, withStore(t, dir, source("s", transport, "session", "run")))
	starts := func() int {
		text, _ := os.ReadFile(filepath.Join(dir, "starts"))
		return strings.Count(string(text), "\n")
	}
	refresh := func(ctx context.Context) bool {
		_, err := c.Listing(ctx, "s", core.Refreshed)
		return err == nil
	}
	prepare := func(ctx context.Context) bool { return c.Prepare(ctx, "s", "r") == nil }

	// The first starts the shared session, and the second the run's own.
	for i, use := range []func(context.Context) bool{refresh, prepare} {
		ctx, giveUp := context.WithCancel(t.Context())
		succeeded := make(chan bool)
		go func() { succeeded <- use(ctx) }()
		eventually(t, "it is starting", func() bool { return starts() > i })
		giveUp()
		equal(t, <-succeeded, false)
		must(0, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600))
		equal(t, use(t.Context()), true)
		equal(t, starts(), i+1)
	}
	equal(t, c.callAs("r", "s", "get", "").SessionReopened, false)
}

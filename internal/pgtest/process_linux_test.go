package pgtest_test

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

func TestAServerOutlivesTheThreadThatAskedForIt(t *testing.T) {
	server := pgtest.Own(t, "fsync=off")
	server.Stop()
	var thread int
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // So the thread ends with this goroutine, unless it is the main one.
		thread = syscall.Gettid()
		started <- server.Start()
	}()
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "the thread to end", func() bool {
		_, err := os.Stat(fmt.Sprint("/proc/self/task/", thread))
		return err != nil || thread == os.Getpid()
	})
	if _, err := server.Schema(); err != nil {
		t.Error(err)
	}
}

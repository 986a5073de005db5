//go:build unix

package child_test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/wf/wf/sources/internal/child"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, spec child.Spec) *child.Process {
	t.Helper()
	p, err := child.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func shell(script string) child.Spec { return child.Spec{Command: "sh", Args: []string{"-c", script}} }

func TestLastWordsOutliveTheChild(t *testing.T) {
	spec := shell(`i=0; while [ $i -lt 30 ]; do i=$((i+1)); echo line $i >&2; done; printf '%02045dsecret%050000d\nend' 0 0 >&2; echo out; exit 3`)
	spec.Hide = strings.NewReplacer("secret", "***").Replace
	p := start(t, spec)
	<-p.Done()
	out, err := io.ReadAll(p.Stdout)
	if string(out) != "out\n" || err != nil || p.Err() == nil || p.Err().Error() != "exit status 3" {
		t.Errorf("got %q, %v, %v", out, err, p.Err())
	}
	if tail := p.StderrTail(); !strings.HasPrefix(tail, "line 13\n") || !strings.HasSuffix(tail, "0***…\nend") {
		t.Errorf("got the tail %q", tail)
	}
}

func TestStopFreesAWriterAndLeavesNothing(t *testing.T) {
	p := start(t, shell(`trap '' TERM; echo $$; exec sleep 600`))
	line, _ := bufio.NewReader(p.Stdout).ReadString('\n')
	pid, _ := strconv.Atoi(strings.TrimSpace(line))
	watchdog, err := syscall.Getpgid(pid)
	if err != nil || watchdog == syscall.Getpgrp() {
		t.Fatalf("the child's group is %d, %v", watchdog, err)
	}
	written := make(chan error)
	go func() {
		_, err := p.Stdin.Write(make([]byte, 1<<20))
		written <- err
	}()
	p.Stop()
	if <-written == nil {
		t.Error("a child that doesn't read took a megabyte")
	}
	for _, id := range []int{pid, watchdog} {
		if err := syscall.Kill(id, 0); !errors.Is(err, syscall.ESRCH) {
			t.Errorf("process %d is left: %v", id, err)
		}
	}
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	tool := filepath.Join(dir, "bin", "tool")
	if err := errors.Join(os.Mkdir(filepath.Dir(tool), 0o700), os.WriteFile(tool, nil, 0o700), os.WriteFile(filepath.Join(dir, "data"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		spec child.Spec
		want string
	}{
		{child.Spec{Command: "bin/tool", Dir: dir}, tool},
		{child.Spec{Command: "tool", Env: map[string]string{"PATH": filepath.Dir(tool)}}, tool},
		{child.Spec{Command: "tool", Dir: filepath.Dir(tool), Env: map[string]string{"PATH": ":"}}, "the command tool is not on PATH"},
		{child.Spec{Command: "./data", Dir: dir}, "the command ./data is not an executable file"},
		{child.Spec{Command: "sh", Dir: tool}, "the working directory " + tool + " is not a directory"},
	} {
		got, err := child.Find(tc.spec)
		if err != nil {
			got = err.Error()
		}
		if got != tc.want {
			t.Errorf("%+v gave %s, want %s", tc.spec, got, tc.want)
		}
	}
}

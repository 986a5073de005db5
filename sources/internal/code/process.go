package code

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/child"
	"github.com/wf/wf/sources/internal/code/worker"
)

// process is one worker. Only the call that has taken it from the pool uses it.
type process struct {
	child   *child.Process
	replies *bufio.Reader
	// maxFrameBytes bounds what the server reads of one reply.
	maxFrameBytes int
	// isSpent says that the worker has been killed, or is about to be.
	isSpent   bool
	idleTimer *time.Timer
}

func startProcess(maxValueBytes int) (*process, error) {
	path, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	started, err := child.Start(child.Spec{
		Command:    path,
		Args:       []string{worker.Argument, strconv.Itoa(maxValueBytes)},
		Env:        map[string]string{"TZ": "UTC0"},
		OnlyOwnEnv: true,
	})
	if err != nil {
		return nil, err
	}
	return &process{
		child:         started,
		replies:       bufio.NewReader(started.Stdout),
		maxFrameBytes: max(maxValueBytes, worker.MaxTextFrameBytes),
	}, nil
}

// ownExecutable returns a path to this program. On Linux, that stays the same program after an upgrade has replaced the file.
func ownExecutable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func (p *process) isUsable() bool {
	select {
	case <-p.child.Done():
		return false
	default:
		return !p.isSpent
	}
}

// exchange sends a request, and returns its result with what the code has logged. If ctx ends first, it kills the worker.
func (p *process) exchange(ctx context.Context, request worker.Frame) capability.Result {
	spare := context.AfterFunc(ctx, p.child.Kill)
	result, err := p.ask(request)
	wasKilled := !spare()
	p.isSpent = wasKilled || err != nil
	if err == nil {
		return result
	}
	failed := p.explainEnd(wasKilled)
	failed.Log = result.Log
	return failed
}

// ask returns the log so far also with an error.
func (p *process) ask(request worker.Frame) (capability.Result, error) {
	var result capability.Result
	if err := request.Write(p.child.Stdin); err != nil {
		return result, err
	}
	for {
		reply, err := worker.ReadFrame(p.replies, p.maxFrameBytes)
		if err != nil {
			return result, err
		}
		switch reply.Kind {
		case worker.Log:
			result.Log = append(result.Log, string(reply.Data))
		case worker.Output:
			result.Output = reply.Data
			return result, nil
		default:
			err := json.Unmarshal(reply.Data, &result.Error)
			return result, err
		}
	}
}

// explainEnd returns the result of a call whose worker gave no answer.
func (p *process) explainEnd(wasKilled bool) capability.Result {
	if wasKilled {
		return capability.Failed(capability.Unanswered, capability.CallFailed,
			"the code was still running, and was stopped; look for an endless loop or a slow regular expression")
	}
	p.child.Kill()
	return capability.Failed(capability.Unanswered, capability.ConnectionLost,
		"the process that ran the code has ended (%v); the code may have nested its calls or values too deeply, "+
			"or the machine may be out of memory", p.child.Err())
}

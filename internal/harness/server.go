package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server/config"
)

// Server is the wf-rpc-server process of a project.
type Server struct {
	*Process
	// Token goes with each call. Without one, a caller is an author.
	Token string

	project *Project
}

// Serve starts the project's server and returns once it is ready.
func (p *Project) Serve() *Server {
	p.t.Helper()
	s := &Server{project: p}
	s.Restart()
	return s
}

// AdminToken returns the token that the project's server has made.
func (p *Project) AdminToken() string {
	p.t.Helper()
	cfg, err := config.Load(filepath.Join(p.Dir, ConfigName))
	check(p.t, err)
	return cfg.AdminToken()
}

// Restart starts a new process on the same config and port, after Kill or Terminate.
func (s *Server) Restart() {
	s.project.t.Helper()
	s.Launch()
	s.AwaitLog(s.project.URL("/"))
}

// Launch is Restart for a server that may die before it is ready. It returns at once.
func (s *Server) Launch() {
	p := s.project
	p.t.Helper()
	cmd := p.Command("wf-rpc-server", "--config", ConfigName)
	if p.MemoryCapKiB > 0 {
		script := fmt.Sprintf("ulimit -d %d && exec wf-rpc-server --config %s", p.MemoryCapKiB, ConfigName)
		cmd = p.Command("sh", "-c", script)
	}
	s.Process = Start(p.t, cmd)
}

// Kill sends SIGKILL and waits for the end.
func (s *Server) Kill() {
	s.t.Helper()
	s.Signal(syscall.SIGKILL)
	s.Wait()
}

// Terminate sends SIGTERM and waits for the end.
func (s *Server) Terminate() Result {
	s.t.Helper()
	s.Signal(syscall.SIGTERM)
	return s.Wait()
}

// Try does an operation over /rpc. params is JSON text as a string, nil, or a
// value to marshal. Any goroutine may call it, also during Kill and Restart.
func (s *Server) Try(operation string, params any) (Value, error) {
	data, err := encode(params)
	if err != nil {
		return Value{}, err
	}
	client := rpcfront.NewClient(s.project.URL("/rpc"), rpcfront.ClientOptions{Token: s.Token, Timeout: timeout})
	reply, err := client.Invoke(context.Background(), operation, data)
	if err != nil {
		return Value{}, err
	}
	return parse(reply)
}

// Call is Try for an operation that must give a reply.
func (s *Server) Call(operation string, params any) Value {
	s.t.Helper()
	reply, err := s.Try(operation, params)
	if err != nil {
		s.t.Fatalf("%s: %v", operation, err)
	}
	return reply
}

func encode(params any) (json.RawMessage, error) {
	switch params := params.(type) {
	case nil:
		return json.RawMessage("{}"), nil
	case string:
		return json.RawMessage(params), nil
	}
	return json.Marshal(params)
}

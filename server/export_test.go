package server

import "time"

// SetPatience sets the waits for a client, before Serve.
func (s *Server) SetPatience(read, write, idle time.Duration) {
	s.patience = patience{read, read, write, idle}
}

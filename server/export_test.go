package server

import "time"

// SetTimeouts sets how long a client may keep the server waiting. Call it before Serve.
func (s *Server) SetTimeouts(read, write, idle time.Duration) {
	s.timeouts = timeouts{headers: read, request: read, write: write, idle: idle}
}

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
)

// services is the API that a task's workflow calls. It records each change that it is asked to
// make as an effect. Handlers run one at a time, so a task's data needs no lock of its own.
type services struct {
	routes  *http.ServeMux
	mu      sync.Mutex
	effects []string
}

func newServices() *services {
	s := &services{routes: http.NewServeMux()}
	// These two serve the operations that a task documents and doesn't need.
	s.handle("GET /", func(*http.Request) (int, any) {
		return http.StatusOK, object{"data": []object{}}
	})
	s.handle("/", func(r *http.Request) (int, any) {
		s.record("%s %s", r.Method, r.URL.Path)
		return http.StatusOK, object{"id": "1"}
	})
	return s
}

func (s *services) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.locked(func() { s.routes.ServeHTTP(w, r) })
}

// locked runs f while no handler runs.
func (s *services) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// handle adds an operation that answers with JSON.
func (s *services) handle(pattern string, answer func(*http.Request) (status int, body any)) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		status, body := answer(r)
		writeReply(w, status, body)
	})
}

func writeReply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller has left.
}

func refuse(status int, message string) (int, any) { return status, object{"message": message} }

// bodyOf returns the fields of a request's JSON body, with numbers as they were written.
func bodyOf(r *http.Request) object {
	var body object
	decoder := json.NewDecoder(r.Body)
	decoder.UseNumber()
	_ = decoder.Decode(&body) // A bad body has no fields, and so gives a wrong effect.
	return body
}

// record adds an effect. Only a handler may call it.
func (s *services) record(format string, args ...any) {
	s.effects = append(s.effects, fmt.Sprintf(format, args...))
}

// checkEffects compares the effects since the last check with those wanted. Their order doesn't
// count, since concurrent steps may act in any.
func (s *services) checkEffects(want ...string) error {
	var extra, missing []string
	s.locked(func() {
		extra = s.effects
		s.effects = nil
	})
	for _, effect := range want {
		if i := slices.Index(extra, effect); i >= 0 {
			extra = slices.Delete(extra, i, i+1)
		} else {
			missing = append(missing, effect)
		}
	}
	if len(missing)+len(extra) > 0 {
		return fmt.Errorf("effects are missing: %q; repeated or not asked for: %q", missing, extra)
	}
	return nil
}

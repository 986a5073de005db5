package engine

import (
	"encoding/base32"
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"time"
)

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// idSource makes run ids that sort by time, and never fall within one process.
type idSource struct {
	mu   sync.Mutex
	last Time
}

func (s *idSource) next(now time.Time) string {
	s.mu.Lock()
	s.last = max(s.last+1, TimeOf(now))
	micros := s.last
	s.mu.Unlock()
	id := binary.BigEndian.AppendUint64(nil, uint64(micros))[1:]
	id = append(id, binary.BigEndian.AppendUint64(nil, rand.Uint64())[:5]...)
	return "run_" + idEncoding.EncodeToString(id)
}

package driver

import (
	"encoding/base32"
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/wf/wf/core/internal/journal"
)

// idEncoding keeps the order of the bytes, and has no letters that look like digits.
var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// idSource makes run ids: seven bytes of time, and five random ones. So ids sort by
// time. Within one process each is greater than the last, even if the clock is set back.
type idSource struct {
	mu   sync.Mutex
	last journal.Time
}

func (s *idSource) next(now journal.Time) string {
	s.mu.Lock()
	s.last = max(s.last+1, now)
	micros := s.last
	s.mu.Unlock()

	return formatID(micros, rand.Uint64())
}

// FirstIDAt returns an id that sorts above those of the runs that started before the time, and not above any other.
func FirstIDAt(at time.Time) string {
	const latest = 1<<56 - 1
	return formatID(journal.Time(min(max(at.UnixMicro(), 0), latest)), 0)
}

func formatID(micros journal.Time, random uint64) string {
	timePart := binary.BigEndian.AppendUint64(nil, uint64(micros))[1:]
	randomPart := binary.BigEndian.AppendUint64(nil, random)[:5]
	return "run_" + idEncoding.EncodeToString(append(timePart, randomPart...))
}

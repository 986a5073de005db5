package public

import (
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// pace allows a burst at once, and then one for each interval.
type pace struct {
	burst    int
	interval time.Duration
}

var (
	// requestRate bounds all requests of one client, also those for addresses that don't exist.
	requestRate = pace{burst: 200, interval: 50 * time.Millisecond}
	// submissionRate bounds what one client sends to one page. Behind a proxy, all are one client.
	submissionRate = pace{burst: 30, interval: 2 * time.Second}
)

// maxBuckets bounds a limiter's memory.
const maxBuckets = 10_000

// limiter has a token bucket for each key that it has seen lately.
type limiter struct {
	pace pace

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

func newLimiter(p pace) *limiter {
	return &limiter{pace: p, buckets: map[string]*rate.Limiter{}}
}

// allow takes one token from a key's bucket. To make space for a new key, it forgets another at random.
func (l *limiter) allow(key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.buckets[key] == nil {
		for other := range l.buckets {
			if len(l.buckets) < maxBuckets {
				break
			}
			delete(l.buckets, other)
		}
		l.buckets[key] = rate.NewLimiter(rate.Every(l.pace.interval), l.pace.burst)
	}
	return l.buckets[key].Allow()
}

// clientOf returns the sender's IPv4 address, or its IPv6 network, since one subscriber has a whole /64.
// It ignores X-Forwarded-For, which anyone can write.
func clientOf(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // All peers that have no IP address count as one.
	address := peer.Addr().Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}

func sayTooOften(w http.ResponseWriter) {
	w.Header().Set("Retry-After", strconv.Itoa(int(submissionRate.interval.Seconds())))
	Say(w, Notice{
		Status: http.StatusTooManyRequests,
		Title:  "Too many requests",
		Text:   "Nothing has been done. Wait a minute, and then reload this page.",
	})
}

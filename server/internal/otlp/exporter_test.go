package otlp

import (
	"encoding/pem"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"

	"github.com/wf/wf/internal/tracing"
)

// counted is an Exporter with its counts.
type counted struct {
	*Exporter
	exported, dropped atomic.Int64
}

func newCounted(t *testing.T, settings *Settings) *counted {
	c := &counted{}
	count := func(exported, dropped int) {
		c.exported.Add(int64(exported))
		c.dropped.Add(int64(dropped))
	}
	var err error
	c.Exporter, err = New(settings, Options{Logger: slog.New(slog.DiscardHandler), Count: count})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *counted) add(spans int) {
	c.ExportSteps(tracing.Run{ID: "run_1"}, slices.Repeat([]tracing.StepSpan{{Name: "step", Address: "step"}}, spans))
}

func (c *counted) want(t *testing.T, exported, dropped int64) {
	t.Helper()
	if c.exported.Load() != exported || c.dropped.Load() != dropped {
		t.Errorf("%d spans were exported and %d dropped, want %d and %d", c.exported.Load(), c.dropped.Load(), exported, dropped)
	}
}

// inMemory answers requests without a connection, so that they run on the clock of synctest. With no handler, the collector is down.
type inMemory http.HandlerFunc

func (handler inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	if handler == nil {
		return nil, errors.New("no route to host")
	}
	response := httptest.NewRecorder()
	handler(response, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return response.Result(), nil
}

func answeredBy(t *testing.T, handler http.HandlerFunc) *counted {
	client := otlptracehttp.NewClient(otlptracehttp.WithHTTPClient(&http.Client{Transport: inMemory(handler), Timeout: 10 * time.Second}))
	return newCounted(t, &Settings{client: client, delay: defaultDelay})
}

func pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

func TestSpansWaitForTheDelayUnlessTheyFillABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := answeredBy(t, func(http.ResponseWriter, *http.Request) {})
		defer c.Close()
		c.add(10)
		pass(defaultDelay / 2)
		c.want(t, 0, 0)
		pass(defaultDelay / 2)
		c.want(t, 10, 0)

		c.add(10_000)
		synctest.Wait()
		if sent := c.exported.Load(); sent < 5_000 || sent == 10_010 {
			t.Errorf("%d spans have left at once, and only the full batches should", sent)
		}
		pass(defaultDelay)
		c.want(t, 10_010, 0)
	})
}

func TestABusyCollectorIsAskedAgainWhenItSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var requests atomic.Int64
		c := answeredBy(t, func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) == 1 {
				w.Header().Set("Retry-After", "20")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		defer c.Close()
		c.add(3)
		pass(20 * time.Second)
		c.want(t, 0, 0)
		pass(defaultDelay)
		c.want(t, 3, 0)
	})
}

func TestLostSpansAreCounted(t *testing.T) {
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		after   time.Duration
		dropped int64
	}{
		"down":    {nil, time.Minute, 5},
		"refused": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, defaultDelay, 5},
		"hanging": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 2 * time.Minute, 5},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := answeredBy(t, test.handler)
				defer c.Close()
				c.add(5)
				pass(test.after)
				c.want(t, 5-test.dropped, test.dropped)
			})
		})
	}
}

func TestCloseIsBounded(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for want, handler := range map[time.Duration]http.HandlerFunc{0: nil, closeTimeout: hang} {
		synctest.Test(t, func(t *testing.T) {
			c := answeredBy(t, handler)
			began := time.Now()
			c.add(20_000)
			c.Close()
			if took := time.Since(began); took != want {
				t.Errorf("it took %v, want %v", took, want)
			}
			c.want(t, 0, 20_000)
		})
	}
}

func TestHeadersGoToACollectorWithItsOwnCertificate(t *testing.T) {
	var mu sync.Mutex
	var keys []string
	collector := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		keys = append(keys, r.Header.Get("Authorization"))
		w.Header().Set("Grpc-Status", "16")
	}))
	collector.EnableHTTP2 = true
	collector.StartTLS()
	defer collector.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: collector.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for protocol, dropped := range map[string]int64{"http/protobuf": 0, "grpc": 1} {
		settings, err := settingsOf(t, "OTEL_BSP_SCHEDULE_DELAY=0 *HEADERS=authorization=Basic%20a+b== *ENDPOINT="+collector.URL+" *CERTIFICATE="+authority+" *PROTOCOL="+protocol)
		if err != nil {
			t.Fatal(err)
		}
		c := newCounted(t, settings)
		ended := make(chan struct{})
		count := c.opts.Count
		c.opts.Count = func(exported, dropped int) {
			count(exported, dropped)
			close(ended)
		}
		c.add(1)
		<-ended
		c.Close()
		c.want(t, 1-dropped, dropped)
	}
	mu.Lock()
	defer mu.Unlock()
	if got := strings.Join(keys, ", "); got != "Basic a+b==, Basic a+b==" {
		t.Errorf("the collector got %q", got)
	}
}

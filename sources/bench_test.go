package sources_test

import (
	"context"
	"encoding/json"
	"os/exec"
	"slices"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
)

// BenchmarkPooledCall alternates a call through the catalog with the same call
// on a bare SDK session, and compares their medians and their means. The target
// for pooled/bare is at most 1.2.
func BenchmarkPooledCall(b *testing.B) {
	b.Run("stdio", func(b *testing.B) {
		compare(b, stdio(), &sdk.CommandTransport{Command: exec.Command(fixture)})
	})
	b.Run("http", func(b *testing.B) {
		transport, _ := served(b, "http")
		compare(b, transport, &sdk.StreamableClientTransport{Endpoint: transport["url"].(string)})
	})
	b.Run("sse", func(b *testing.B) {
		transport, _ := served(b, "sse")
		compare(b, transport, &sdk.SSEClientTransport{Endpoint: transport["url"].(string)})
	})
}

func compare(b *testing.B, transport object, bareTransport sdk.Transport) {
	ctx, input := context.Background(), json.RawMessage(`{"value":{"id":7,"title":"A short title","tags":["a","b"]}}`)
	c := open(b, source("s", transport))
	c.list("s", core.Live)
	bare := must(sdk.NewClient(&sdk.Implementation{Name: "bare"}, nil).Connect(ctx, bareTransport, &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"}))
	defer bare.Close()
	calls := [2]func(){
		func() {
			output(b, c.Call(ctx, "s", capability.Call{Capability: "echo", Input: input, Run: "run", Step: "step"}))
		},
		func() { must(bare.CallTool(ctx, &sdk.CallToolParams{Name: "echo", Arguments: input})) },
	}
	var times [2][]time.Duration
	for i := 0; b.Loop(); i++ {
		for _, side := range [2]int{i % 2, 1 - i%2} {
			began := time.Now()
			calls[side]()
			times[side] = append(times[side], time.Since(began))
		}
	}
	var median, sum [2]float64
	for side, all := range times {
		slices.Sort(all)
		median[side] = all[len(all)/2].Seconds()
		for _, d := range all {
			sum[side] += d.Seconds()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median[0]*1e6, "pooled-µs")
	b.ReportMetric(median[1]*1e6, "bare-µs")
	b.ReportMetric(median[0]/median[1], "pooled/bare")
	b.ReportMetric(sum[0]/sum[1], "pooled/bare-mean")
}

// BenchmarkLiveListing is what every run's start pays for each healthy source.
func BenchmarkLiveListing(b *testing.B) {
	c := openWith(b, withStore(b, b.TempDir()))
	must(0, c.AddSource(b.Context(), source("s", stdio())))
	c.list("s", core.Live)
	b.ReportAllocs()
	for ctx := b.Context(); b.Loop(); {
		must(c.Listing(ctx, "s", core.Live))
	}
}

package model

import (
	"math"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
)

// price is per million tokens, in any currency. The rates of the cache default to Input.
type price struct {
	Input       *float64 `json:"input"`
	Output      *float64 `json:"output"`
	CachedInput *float64 `json:"cached_input"`
	CacheWrite  *float64 `json:"cache_write"`
}

// check takes nil for a source without a price.
func (p *price) check() []diag.Diagnostic {
	if p == nil {
		return nil
	}
	if p.Input == nil || p.Output == nil {
		return settings.Problem("price", `"price" needs "input" and "output", each per million tokens`)
	}
	for _, rate := range []*float64{p.Input, p.Output, p.CachedInput, p.CacheWrite} {
		if rate != nil && *rate < 0 {
			return settings.Problem("price", "a price can't be negative")
		}
	}
	return nil
}

// tokens is what a server has counted.
type tokens struct {
	// input includes the tokens that were read from the vendor's cache, and written to it.
	input      int64
	cacheRead  int64
	cacheWrite int64
	// output includes reasoning.
	output int64
}

func (t *tokens) add(more tokens) {
	t.input += more.input
	t.cacheRead += more.cacheRead
	t.cacheWrite += more.cacheWrite
	t.output += more.output
}

// usage is tokens as a workflow reads them.
type usage struct {
	InputTokens  int64    `json:"input_tokens"`
	OutputTokens int64    `json:"output_tokens"`
	Cost         *float64 `json:"cost,omitzero"`
}

// usageAt gives no cost for a nil price.
func (t tokens) usageAt(p *price) usage {
	u := usage{InputTokens: t.input, OutputTokens: t.output}
	if p == nil {
		return u
	}
	charge := func(count int64, rate *float64) float64 {
		if rate == nil {
			rate = p.Input
		}
		return float64(count) * *rate
	}
	uncached := max(0, t.input-t.cacheRead-t.cacheWrite)
	millionths := charge(uncached, p.Input) + charge(t.cacheRead, p.CachedInput) +
		charge(t.cacheWrite, p.CacheWrite) + charge(t.output, p.Output)
	// Nine decimals show 0.00003 in place of 0.000030000000000000004.
	u.Cost = new(math.Round(millionths*1e3) / 1e9)
	return u
}

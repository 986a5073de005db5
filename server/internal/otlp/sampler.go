package otlp

import (
	"cmp"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/wf/wf/internal/tracing"
)

// sampler decides which runs are exported.
type sampler struct {
	// followsCaller leaves the decision to a run's caller, if it has one.
	followsCaller bool
	// ratio is the share of the other runs that are exported.
	ratio float64
}

func (e *environment) sampler() sampler {
	const name = "OTEL_TRACES_SAMPLER"
	rule, followsCaller := strings.CutPrefix(cmp.Or(e.keyword(name), "parentbased_always_on"), "parentbased_")
	s := sampler{followsCaller: followsCaller}
	switch rule {
	case "always_off":
	case "always_on":
		s.ratio = 1
	case "traceidratio":
		s.ratio = e.ratio(name + "_ARG")
	default:
		e.refuse(name, `is %q, and must be always_on, always_off or traceidratio, with or without "parentbased_" before it`, e.get(name))
	}
	return s
}

func (e *environment) ratio(name string) float64 {
	text := cmp.Or(e.get(name), "1")
	ratio, err := strconv.ParseFloat(text, 64)
	if isInRange := ratio >= 0 && ratio <= 1; err != nil || !isInRange {
		e.refuse(name, "is %q, and must be a number from 0 to 1", text)
	}
	return ratio
}

// samples reads the trace's id as OpenTelemetry's SDK for Go does, so that both keep the same traces.
func (s sampler) samples(trace tracing.TraceID, caller tracing.Parent) bool {
	if s.followsCaller && caller.Exists() {
		return caller.Sampled
	}
	draw := binary.BigEndian.Uint64(trace[8:]) >> 1
	return draw < uint64(s.ratio*(1<<63))
}

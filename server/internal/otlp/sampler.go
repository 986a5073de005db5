package otlp

import (
	"cmp"
	"encoding/binary"
	"fmt"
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

func readSampler() (sampler, error) {
	const name = "OTEL_TRACES_SAMPLER"
	rule, followsCaller := strings.CutPrefix(cmp.Or(keyword(name), "parentbased_always_on"), "parentbased_")
	switch rule {
	case "always_off":
		return sampler{followsCaller: followsCaller}, nil
	case "always_on":
		return sampler{followsCaller: followsCaller, ratio: 1}, nil
	case "traceidratio":
		ratio, err := readRatio(name + "_ARG")
		return sampler{followsCaller: followsCaller, ratio: ratio}, err
	}
	return sampler{}, fmt.Errorf(`%s is %q, and must be always_on, always_off or traceidratio, with or without "parentbased_" before it`,
		name, variable(name))
}

func readRatio(name string) (float64, error) {
	text := cmp.Or(variable(name), "1")
	ratio, err := strconv.ParseFloat(text, 64)
	if isInRange := ratio >= 0 && ratio <= 1; err != nil || !isInRange {
		return 0, fmt.Errorf("%s is %q, and must be a number from 0 to 1", name, text)
	}
	return ratio, nil
}

// samples reads the trace's id as OpenTelemetry's SDK for Go does, so that both keep the same traces.
func (s sampler) samples(trace tracing.TraceID, caller tracing.Parent) bool {
	if s.followsCaller && caller.Exists() {
		return caller.Sampled
	}
	draw := binary.BigEndian.Uint64(trace[8:]) >> 1
	return draw < uint64(s.ratio*(1<<63))
}

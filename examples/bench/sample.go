package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// sample has one figure for each round. It is never empty.
type sample []float64

// sampleOf takes the same figure from each round.
func sampleOf[T any](rounds []T, figure func(T) float64) sample {
	var s sample
	for _, round := range rounds {
		s = append(s, figure(round))
	}
	return s
}

// quantile interpolates between the two nearest figures. q is from 0 to 1. It gives NaN if there are none.
func (s sample) quantile(q float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(s))
	position := q * float64(len(s)-1)
	below := sorted[int(position)]
	above := sorted[int(math.Ceil(position))]
	return below + (above-below)*(position-math.Floor(position))
}

func (s sample) median() float64 { return s.quantile(0.5) }

func (s sample) p99() float64 { return s.quantile(0.99) }

// combine pairs the figures of the same round, which were taken at nearly the same time.
func (s sample) combine(other sample, operator func(a, b float64) float64) sample {
	var combined sample
	for i := range s {
		combined = append(combined, operator(s[i], other[i]))
	}
	return combined
}

func (s sample) minus(other sample) sample {
	return s.combine(other, func(a, b float64) float64 { return a - b })
}

func (s sample) dividedBy(other sample) sample {
	return s.combine(other, func(a, b float64) float64 { return a / b })
}

// format returns the median with its unit, and the quartiles in brackets: "3.00 ms (2.00–3.50)".
// A unit begins with its space.
func (s sample) format(unit string) string {
	median := formatFigure(s.median()) + unit
	if len(s) == 1 || math.IsNaN(s.median()) {
		return median
	}
	return fmt.Sprintf("%s (%s–%s)", median, formatFigure(s.quantile(0.25)), formatFigure(s.quantile(0.75)))
}

// formatFigure gives two decimals below 10, one below 100, and else a whole number.
func formatFigure(x float64) string {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return "?"
	case math.Abs(x) < 10:
		return strconv.FormatFloat(x, 'f', 2, 64)
	case math.Abs(x) < 100:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return formatCount(int(math.Round(x)))
}

// formatCount puts commas between the thousands.
func formatCount(n int) string {
	thousands := n / 1000
	if thousands == 0 {
		return strconv.Itoa(n)
	}
	magnitude := max(n, -n)
	return fmt.Sprintf("%s,%03d", formatCount(thousands), magnitude%1000)
}

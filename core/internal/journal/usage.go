package journal

import "math"

// Usage is what calls of models have consumed. Its keys are a stored format, and appear in replies.
type Usage struct {
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	// Cost is in the currency of the sources' prices. A source without a price adds nothing to it.
	Cost float64 `json:"cost,omitzero"`
}

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	// Rounding the cost to 12 places keeps the noise of binary fractions out of a total.
	const scale = 1e12
	return Usage{
		InputTokens:  u.InputTokens + other.InputTokens,
		OutputTokens: u.OutputTokens + other.OutputTokens,
		Cost:         math.Round((u.Cost+other.Cost)*scale) / scale,
	}
}

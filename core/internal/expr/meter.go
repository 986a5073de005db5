package expr

import (
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// lightCost is about a millisecond of work, or 320 kB of data.
const lightCost = 10_000

// Meter adds up the work of a series of evaluations, and lets their caller hold them up once they
// prove to be heavy. Light ones never wait. The zero Meter only counts. It is not safe for concurrent use.
type Meter struct {
	// pace is nil once it has been called.
	pace func() error
	cost int
	err  error
}

// NewMeter returns a Meter that calls pace once, before the work becomes heavy. Pace may block, and may be nil.
// If it returns an error, all further evaluations fail at once, and their results mean nothing.
func NewMeter(pace func() error) Meter {
	return Meter{pace: pace}
}

// Cost returns the sum of the prices of all calls and texts so far. It is the same in a replay.
func (m *Meter) Cost() int { return m.cost }

// Err returns the error with which pace has stopped the work, or nil.
func (m *Meter) Err() error { return m.err }

// Expect announces work on that many bytes. It adds nothing to the cost.
func (m *Meter) Expect(bytes int) {
	if m.pace == nil || m.cost+bytes/bytesPerUnit < lightCost {
		return
	}
	pace := m.pace
	m.pace = nil
	m.err = pace()
}

// spend counts work that has been done.
func (m *Meter) spend(cost int) {
	m.cost += cost
	m.Expect(0)
}

// CallCost implements cel-go's cost estimator, which asks after the call has been made.
func (m *Meter) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	cost := priceOfCall(function, args, result)
	m.spend(cost)
	if m.err != nil {
		panic(interpreter.EvalCancelledError{Cause: interpreter.ContextCancelled}) // This is how cel-go unwinds an evaluation.
	}
	return new(uint64(cost))
}

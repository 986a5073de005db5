package driver

import (
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/journal"
)

// maxUsage bounds each number of one call's usage, so that no source can make a total overflow.
const maxUsage = 1e12

// countUsage returns what a call has consumed, or nil, and tells Config.OnUsage. It reads the result as the source
// gave it, since an output that wf refuses has been paid for too. A failure has its usage in its data.
func (d *Driver) countUsage(source string, result capability.Result) *journal.Usage {
	data := result.Output
	if result.Error != nil {
		data = result.Error.Data
	}
	var reported struct {
		Usage journal.Usage `json:"usage"`
	}
	if err := journal.Unmarshal(data, &reported); err != nil {
		return nil
	}
	usage := reported.Usage
	if usage == (journal.Usage{}) || !isPlausible(usage) {
		return nil
	}
	if d.config.OnUsage != nil {
		d.config.OnUsage(source, usage)
	}
	return &usage
}

func isPlausible(usage journal.Usage) bool {
	numbers := [...]float64{float64(usage.InputTokens), float64(usage.OutputTokens), usage.Cost}
	for _, n := range numbers {
		if n < 0 || n > maxUsage {
			return false
		}
	}
	return true
}

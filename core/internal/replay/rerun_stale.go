package replay

import (
	"slices"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
)

// StaleEffects returns the addresses of the effects that still hold, and whose input comes from a step that was undone.
// A rerun makes that step again, and would only then find that it can't copy them.
func StaleEffects(past map[string]journal.PastStep, program *check.Program) []string {
	undone := undoneSteps{}
	for address, step := range past {
		if step.Undos > 0 && step.Hash == "" {
			undone.add(program.Locate(address), address)
		}
	}
	if len(undone) == 0 {
		return nil
	}
	var stale []string
	originsOf := map[check.Site]map[check.Site]bool{}
	for address, step := range past {
		if !step.HadEffect || step.Hash == "" {
			continue
		}
		effect := program.Locate(address)
		if effect.Step == nil {
			continue
		}
		if originsOf[effect] == nil {
			originsOf[effect] = effect.Origins()
		}
		for origin := range originsOf[effect] {
			if undone.isSeenFrom(origin, address) {
				stale = append(stale, address)
				break
			}
		}
	}
	slices.SortFunc(stale, machine.CompareAddresses)
	return stale
}

// undoneSteps has, for each site that was undone, the loops and items in which it was: "each" and "each[2" for each[2].charge.
type undoneSteps map[check.Site]map[string]bool

func (u undoneSteps) add(at check.Site, address string) {
	if u[at] == nil {
		u[at] = map[string]bool{}
	}
	for i, c := range address {
		if c == '[' || c == ']' {
			u[at][address[:i]] = true
		}
	}
}

// isSeenFrom reports whether the site was undone, and not only in other items of a loop that the address lies in.
func (u undoneSteps) isSeenFrom(at check.Site, address string) bool {
	within, isUndone := u[at]
	sharesLoop := false
	for i, c := range address {
		if c == '[' {
			sharesLoop = within[address[:i]]
		}
		if c == ']' && sharesLoop && !within[address[:i]] {
			return false
		}
	}
	return isUndone
}

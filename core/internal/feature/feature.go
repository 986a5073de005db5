// Package feature keeps an older wf from misreading what a newer one stored.
//
// An artifact, a trigger and a journal each list the features that a reader
// needs. A feature is a name, such as "expressions.v2" or "step.wait". Before wf
// acts on a stored thing it calls Check. If a feature is unknown, it reports
// needs_newer_wf and changes nothing, so that a newer server can go on.
//
// Whatever wf could do at workflow store format 4 needs no feature. A name that
// has been released is never removed and never changes its meaning.
//
// The features of step kinds and keys are derived in the package workflow.
package feature

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

// named lists the features that are not derived. Each file that declares one adds it, with register.
var named []string

// register adds a feature that is not derived, and returns its name. It is for the initializers of this package's variables.
func register(name string) string {
	named = append(named, name)
	return name
}

// Supported returns every feature that this wf has, sorted. The caller must not modify the list.
var Supported = sync.OnceValue(func() []string {
	names := append(workflow.Features(), named...)
	for version := expr.Version1 + 1; version <= expr.Latest; version++ {
		names = append(names, Expressions(version))
	}
	slices.Sort(names)
	return names
})

// Expressions returns the feature that a run needs if it started with that version of the expression language.
func Expressions(version expr.Version) string {
	return "expressions.v" + strconv.Itoa(int(version))
}

// Check returns nil if this wf has all of the features. Otherwise it returns a
// *diag.Error of the code needs_newer_wf, whose message begins with subject, such as "the trigger nightly".
func Check(subject string, needs []string) error {
	var missing []string
	for _, name := range needs {
		if !slices.Contains(Supported(), name) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return diag.Errorf(diag.NeedsNewerWf, "%s was written by a newer wf and needs features that this one lacks (%s); upgrade wf",
		subject, strings.Join(missing, ", "))
}

// IsMissing reports whether err is, or wraps, an error of the code needs_newer_wf.
func IsMissing(err error) bool {
	known, ok := errors.AsType[*diag.Error](err)
	return ok && known.Code == diag.NeedsNewerWf
}

package expr

import (
	"path"
	"regexp"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/wf/wf/core/diag"
)

// cel-go reads the host's time zone in two places, so that two servers could
// replay one run differently:
//
//   - An accessor such as getHours takes the name of a zone, which may be the host's.
//   - timestamp(text) gives a time in the host's zone if the text's offset is the
//     host's at that moment. Adding a duration then follows the host's summer time.
//
// From Version2 on, a plan calls functions in their place that do neither: see corrections.go.

// zoneAccessors are the methods of a timestamp that take a time zone.
var zoneAccessors = []string{
	overloads.TimeGetFullYear,
	overloads.TimeGetMonth,
	overloads.TimeGetDayOfYear,
	overloads.TimeGetDayOfMonth,
	overloads.TimeGetDate,
	overloads.TimeGetDayOfWeek,
	overloads.TimeGetHours,
	overloads.TimeGetMinutes,
	overloads.TimeGetSeconds,
	overloads.TimeGetMilliseconds,
}

// isHostZone reports whether time.LoadLocation can take the name for the host's
// zone. "Local" is Go's name for it. Many Linux systems also keep a link to it,
// named localtime, among their zone files.
func isHostZone(name string) bool {
	return name == "Local" || path.Clean(name) == "localtime"
}

func withHostZoneAsUTC(accessor functions.FunctionOp) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		if len(args) != 2 {
			return accessor(args...)
		}
		if zone, ok := args[1].(types.String); ok && isHostZone(string(zone)) {
			return accessor(args[0], types.String("UTC"))
		}
		return accessor(args...)
	}
}

// checkZone warns of a constant zone whose name suggests the host's.
func (y *typer) checkZone(zone ast.Expr) {
	literal, ok := zone.AsLiteral().(types.String)
	name := string(literal)
	if !ok || !isHostZone(name) {
		return
	}
	y.warn(diag.InvalidValue,
		"the time zone %q means UTC, and not the server's zone; write 'UTC', or a name such as 'Europe/Berlin'", name)
	y.suggestEdit(`(\.get\w+\(\s*["'])`+regexp.QuoteMeta(name)+`(["']\s*\))`, "${1}UTC${2}")
}

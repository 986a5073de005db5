// Package expr parses, types and evaluates templates and their CEL expressions.
//
// A template is a JSON value whose strings may hold expressions, such as
// "Hello ${input.name}". It goes through four stages. The first two belong to
// the check of a workflow, and the last two to a run.
//
// # Parse
//
// [Parse] builds a [Template] (template.go). It splits each string into text and
// expressions (split.go), and cel-go's parser turns each expression into a syntax
// tree (expr.go). The helpers in syntax.go take such a tree apart.
//
// # Infer
//
// [Template.Type] infers the type of the value and reports mistakes (typing.go).
// It doesn't use cel-go's checker, which refuses much that is natural on JSON. A
// typer walks the tree instead (infer.go, then variables.go, fields.go,
// operators.go and calls.go). A condition such as has(a.b) gives facts (facts.go,
// guards.go), which narrow the types of what it guards (narrow.go). A mistake may
// come with an edit, from which fix.go makes the diagnostic's patch.
//
// A [ReadFinder] walks the same trees backwards, to find which parts of the variables
// a template reads (reads.go, read_paths.go). [Complete] asks the typer what may follow in an
// unfinished expression (complete.go, cursor.go), and rename.go rewrites the ids of steps.
//
// # Plan
//
// At its first evaluation, an expression's tree is rewritten for cel-go's
// evaluator (plan.go). The rewrite calls wf's own functions (functions.go) where
// a stock one, that is one of cel-go's, doesn't suit JSON.
//
// # Evaluate
//
// [Template.Eval] runs the plans against a [Scope] (eval.go), counts their cost
// (cost.go, meter.go), and converts the results to JSON (convert.go).
//
// # Invariants
//
//   - A stored run is replayed by evaluating its templates again. So the value and
//     the cost of an evaluation, and whether it fails, never change within a released
//     [Version]. The package machine says when an error may be reworded.
//   - Evaluation reads no clock and no random numbers, and it visits the keys of an
//     object in sorted order. From [Version2] on it doesn't read the host's time zone.
//   - Evaluation is bounded by [Limits]. A value costs at least its size to build.
//   - A parsed Template is shared by all runs of a workflow, and is safe for concurrent use.
//
// To add a function, declare it in one of the files of the library (library.go), which
// gives it its feature. If its type depends on its arguments, refine it in calls.go.
// If its work differs much from the size of its arguments, price it in cost.go. If
// its result holds parts of an argument, say which in read_paths.go.
// To change what a function gives, see version.go and corrections.go.
package expr

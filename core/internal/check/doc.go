// Package check finds a workflow's mistakes before it runs. Validating a draft,
// saving it and judging drift are this one check, against different catalogs.
//
// [Check] works in three passes:
//
//  1. It resolves the capabilities and subworkflows that steps name (resolve.go).
//  2. It checks the routes (routes.go, loops.go), builds the graph of every path through
//     the workflow (flow.go), and works out what is surely known at each point, such as
//     which steps have succeeded (solve.go).
//  3. It types each template at its point in that graph (step.go, templates.go, place.go).
//     A step's output is typed when something first reads it (outputs.go).
//
// [Program.BrokenReads] asks a further question of the same templates: which parts of a call's
// output the workflow reads (reads.go). [ScopeAt] watches the same passes, to tell an editor what
// can be read at one place (scope.go).
//
// One mistake gives one diagnostic. Whatever is wrong or unknown gets the dynamic type,
// which fits everything, and a wrong route is left out of the graph. The check calls no
// capability, and never modifies the workflow.
//
// Start with check.go, then rules.go and a small kind such as kind_sleep.go.
//
// # Adding a kind of step
//
// Describe it in the package workflow. Then add one file here, kind_<name>.go, which
// registers its kindRules. The passes ask those rules and the description, and never
// test for a certain kind.
package check

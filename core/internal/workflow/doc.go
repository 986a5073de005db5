// Package workflow is the workflow document: its model, the description of each
// kind of step, and the parser that finds what is wrong with a document's shape.
// Names and types are left to the package check.
//
// [Parse] never gives up. It reports each mistake once, reads on as if the author
// had written what they probably meant, and marks what it could not read
// ([Step.Broken], [Block.Unread], [Workflow.Incomplete]), so that the check adds
// no follow-up errors. A parsed [Workflow] is never modified, so runs can share it.
//
// Start with model.go, then description.go and a small kind such as kind_sleep.go.
//
// # Adding a kind of step
//
// Add one file, kind_<name>.go, which declares the [Kind] and registers its
// [Description]. The parser, the graph and the console read that description.
// Then write the JSON Schema in configs/ and the lists of kinds in docs/ anew:
//
//	go test ./core/internal/workflow -update
//
// The kind also needs a file in the package check, and one in the machine that runs it.
//
// # Adding a key
//
// Add it to the keys of its kind or object, read it there, and run the same command.
//
// # Features
//
// Each new kind and key is a feature, which keeps an older wf from misreading a
// stored workflow. Its name is derived, so it can't be forgotten: see features.go.
package workflow

// Package reply holds the parts that the replies of all operations share.
//
// A reply is read by an agent whose context is small, so every part is bounded,
// and a reply says how to get what it leaves out:
//
//   - [Bounds] leaves out a large value, and records its place, size and start.
//   - [Findings] holds the first diagnostics, and counts the others.
//   - [Page] holds as many items of a list as fit, and the cursor of the next page.
//   - [Advice] holds up to three next actions. [Advise] adds one to an error.
//
// A reply struct embeds the parts that it needs, so that their fields appear at
// its top level. Their JSON names are public, and never change.
//
// Start with run.go: the summary of a run uses every part but the page.
package reply

// Package attention finds what needs a person, and tells them in two ways.
//
// A [Finder] lists it when asked, for the status operation. It reaches no
// source and does a bounded amount of work, so it may be called often. To add a
// kind of item, add a row to the table in find.go.
//
// [Alerts] tells unasked, by starting the on_attention deployment. An alert is
// stored in the commit that causes it, and deleted in the commit that creates its
// run, so crashes and several servers neither lose nor repeat it. Until then it
// stays stored, also while that deployment can't run or needs a newer wf.
//
// Start reading at find.go, or at alerts.go.
package attention

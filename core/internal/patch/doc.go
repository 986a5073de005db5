// Package patch applies JSON Patches (RFC 6902) to workflow documents, keeping the order of their keys.
//
// [Apply] is for an author's patch. It first tries the patch on the decoded document
// (dryrun.go), which gives clear errors, replaces each "@id" in a path (steps.go) and
// enforces the limits before any large text is built. Only then does a library apply the
// patch to the text. The dry run must therefore judge each operation as that library does.
//
// A patch applies wholly or not at all, and the document that is passed in is never modified.
package patch

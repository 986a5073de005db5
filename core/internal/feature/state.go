package feature

// UnstoredWrites is needed by a journal in which writes to the persisted state were refused: see journal.Unstored.
var UnstoredWrites = register("event.unstored")

// StateVersions is needed by a journal whose start refers to a version of the persisted state: see journal.StateVersion.
var StateVersions = register("start.state_version")

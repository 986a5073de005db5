package feature

// UnstoredWrites is needed by a journal in which writes to the persisted state were refused: see journal.Unstored.
var UnstoredWrites = register("event.unstored")

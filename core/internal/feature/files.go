package feature

// Files is needed by a journal that refers to a stored file. A wf without it would
// take the file for an ordinary object, and send that in place of the bytes.
var Files = register("value.file")

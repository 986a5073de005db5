package record

// Secrets stores auth records, encrypted by the caller.
type Secrets interface{}

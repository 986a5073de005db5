package record

// Servers tells whether a server is running on a store that has no Cluster. A store may lack it.
type Servers interface {
	// Join counts this process as a server, until it closes the store or dies.
	Join() error
	// AnyAlive reports whether some process is counted.
	AnyAlive() (bool, error)
}

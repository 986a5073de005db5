package expr

// Version is a version of the expression language. A run keeps the version that
// it started with, because a replay must compute what the run computed at first.
// To correct a function, add a version and keep the old result for earlier ones.
type Version int

const (
	// Version1 is the language of the runs that record no version. The zero Version means it too.
	Version1 Version = 1
	// Version2 never reads the host's time zone. The zone "Local" means UTC, and
	// a timestamp keeps the offset that it was written with. See zones.go.
	// It also stops building a value as soon as that is too large, and the machine charges fuel for its cost.
	// It reads more spellings of times, durations and base64, and keeps YAML's 01234 as text: see corrections.go.
	Version2 Version = 2
	// Latest is the version that new runs start with.
	Latest = Version2
)

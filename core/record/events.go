package record

import (
	"context"
	"time"
)

// Topic is what an event is about, and what a run waits for. Key is empty for none.
type Topic struct {
	Name string
	Key  string
}

// Event is something that was sent to wf, for the runs that wait for its topic. It never changes.
type Event struct {
	// Seq is SentAt in microseconds since 1970, or else one more than the last Seq. So it rises
	// in the order in which events are stored, whatever the clocks say, and is never used again.
	Seq int64
	Topic
	// Payload is opaque to a store, except that it holds the files which FileIDs finds in it.
	Payload []byte
	SentAt  time.Time
	SentBy  string
	// Run is the run that sent it, if one did. The event is kept until that has ended.
	Run string
	// OnceKey is unique among the stored events, unless it is empty. It is not read back.
	OnceKey string
	// Woke counts the runs that were waiting for the topic.
	Woke int
}

// Events keeps events, and knows which runs wait for them. A store may lack it.
//
// A wait is woken from when its topic has an event above its Seen, until a commit gives it
// a higher Seen. A run that has a woken wait and no owner is due at once.
type Events interface {
	// Send stores an event, wakes the waits for its topic, and returns it with its Seq and Woke.
	// If a stored event has its OnceKey, it changes nothing and returns that one.
	Send(ctx context.Context, event Event) (stored Event, isRepeat bool, err error)
	// Latest returns the highest Seq that an event has ever had, or 0.
	Latest(ctx context.Context) (int64, error)
	// Next returns the topic's oldest event whose Seq is above after, or ErrNotFound.
	Next(ctx context.Context, topic Topic, after int64) (Event, error)
	// List returns up to limit events whose Seq is below before, newest first. An empty field of the
	// filter matches all, and a Key goes only with a Name. It stops early once the payloads are large.
	List(ctx context.Context, filter Topic, before int64, limit int) (events []Event, hasMore bool, err error)
	// WokenRuns returns the runs of this process that have a woken wait.
	WokenRuns(ctx context.Context) ([]string, error)
	// WokenTopics returns the topics of a run's woken waits.
	WokenTopics(ctx context.Context, run string) ([]Topic, error)
	// DeleteExpired deletes the events from before the time that no run holds. It writes nothing if there are none.
	DeleteExpired(ctx context.Context, before time.Time) error
}

// EventWaits is the part of a Commit that says which events its run waits for. A commit that lets go
// of a run with waits must have one, even if that is empty, and so must the commit that ends a run with holds.
// The latter removes all of the run's waits and holds.
type EventWaits struct {
	// Set adds waits, or replaces those for the same topics.
	Set    []EventWait
	Remove []Topic
	// Holds goes only with the commit that creates the run. Until the run ends, it keeps
	// the events of each name whose Seq is above the one given.
	Holds map[string]int64
}

// EventWait says that a run waits for the events of a topic whose Seq is above Seen.
type EventWait struct {
	Topic
	Seen int64
}

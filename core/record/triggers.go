package record

import (
	"context"
	"time"
)

// Trigger starts runs of a deployment: on a schedule, or for each delivery to its webhook.
type Trigger struct {
	ID, Deployment string
	// Input is JSON, without the defaults of the workflow's schema. A webhook may have none.
	Input []byte
	// Cron is empty for a webhook, and Secret for a schedule.
	Cron, Timezone, Secret           string
	SkipMissed, AllowOverlap, Paused bool
	// PausedByApply says that a project file has asked for the pause, and no person.
	PausedByApply bool
	// DueAt is the earliest time that has not been dealt with; zero for none.
	DueAt     time.Time
	UpdatedAt time.Time
	UpdatedBy string
	// Needs lists, sorted, the features that a process must have to fire or change the trigger.
	Needs []string
	// Settings is opaque to a store, and empty for the defaults.
	Settings []byte

	// Revision rises with each Put, and each firing of a schedule.
	Revision int64
	// LastDue and LastRun are of the schedule's latest firing, and latest run. Only firings write them.
	LastDue time.Time
	LastRun string
	// RejectedAt and Rejection are what Deliveries.Reject last stored. Put leaves them as they are.
	RejectedAt time.Time
	Rejection  string
}

// Firing is what came of one due time or delivery.
type Firing struct {
	Trigger string
	// DueAt is zero for a delivery.
	DueAt, At       time.Time
	Outcome, Reason string
	// Run is empty if none was started.
	Run string
	// Intended says that the firing was not meant to start a run, so Passed leaves it out. It is not read back.
	Intended bool
	// Request is a delivery's, opaque to a store. Only Deliveries reads it back.
	Request []byte
	// Number counts a trigger's firings from 1, and HasRequest says that this one has a Request. The store sets both.
	Number     int64
	HasRequest bool
	// Advance, if not nil, moves the schedule on. It is not stored.
	Advance *Advance
	// Alert, if not nil, is raised with a firing that starts no run.
	Alert *Alert
}

// Advance sets a trigger's DueAt to To. ErrConflict unless it is still at Revision and From.
type Advance struct {
	Revision int64
	From, To time.Time
}

// Due is when a trigger is next to fire.
type Due struct {
	Trigger, Deployment string
	At                  time.Time
}

// Triggers stores triggers and their latest firings. A firing that starts a run
// is written with that run: see Run.Firing.
type Triggers interface {
	// Put gives ErrConflict unless the stored revision is trigger.Revision, where
	// 0 means that there is no such trigger; and ErrNotFound if the deployment is gone.
	Put(ctx context.Context, trigger Trigger) error
	Get(ctx context.Context, id string) (Trigger, error)
	// List is ordered by id, leaves Input out, and takes "" for every deployment.
	List(ctx context.Context, deployment string, page Page) ([]Trigger, error)
	// Delete removes the firings too.
	Delete(ctx context.Context, id string) error
	// Due returns the triggers that are due by the time, earliest first. Its cost
	// doesn't grow with the number of the others.
	Due(ctx context.Context, by time.Time) ([]Due, error)
	// Pass records a firing that started no run.
	Pass(ctx context.Context, firing Firing) error
	// Firings returns a trigger's latest firings, newest first. At least 20 are kept.
	Firings(ctx context.Context, id string, limit int) ([]Firing, error)
	// Passed returns, newest first, each trigger's latest firing that started no
	// run, if there has been no Put after it, and it is either the trigger's last or not before since.
	Passed(ctx context.Context, since time.Time, limit int) ([]Firing, error)
}

// Deliveries keeps what a webhook has been sent. Beyond a trigger's latest firings,
// its store keeps the last 20 that have a Request, started no run, and were not Intended.
type Deliveries interface {
	// Request returns the Request of a trigger's firing, or ErrNotFound if that is gone or has none.
	Request(ctx context.Context, trigger string, number int64) ([]byte, error)
	// Reject notes when and why a webhook last turned away a request without its secret. The trigger's Revision stays.
	Reject(ctx context.Context, trigger string, at time.Time, reason string) error
}

// Alert says that a run needs a person. See Commit.Alert and Run.Alert.
type Alert struct {
	// ID is the same for the same news.
	ID string
	At time.Time
	// Summary is the run as it stood, opaque to a store.
	Summary []byte
}

// Alerts holds each alert until it has been passed on.
type Alerts interface {
	// Due returns up to limit alerts that are not postponed past now, longest due first.
	Due(ctx context.Context, now time.Time, limit int) ([]Alert, error)
	// Postpone and Drop do nothing to an alert that is gone.
	Postpone(ctx context.Context, id string, until time.Time, reason string) error
	Drop(ctx context.Context, id string) error
	// Backlog counts the alerts, and gives the reason for which one was last postponed, if any was.
	Backlog(ctx context.Context) (count int, reason string, err error)
}

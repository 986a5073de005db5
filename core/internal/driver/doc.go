// Package driver makes runs durable. It gives events to a run's machine, commits
// each to the store, and only then lets anything that follows from it leave the process.
//
// # The life of a run
//
// A run starts in [Driver.Start] (start.go). From then on one goroutine at a time (baton.go) advances it, and repeats
// four steps in run.loop (run.go) until the run ends or has nothing to do but wait:
//
//  1. work (work.go) applies sent events (events.go), due timers, answers and cancels, and runs the steps that only compute
//     and the local calls, which touch nothing outside this process. For each other call that is ready, it adds an intent to the latest entry.
//  2. commit (commit.go) writes those entries and the run's row in one transaction.
//  3. dispatch (dispatch.go) sends the calls whose intents are now on disk. Each goes out in Driver.call (call.go).
//  4. receive (dispatch.go) waits for a result, a request or a timer.
//
// One call's result and the next call's intent share a commit, so ten calls cost eleven.
//
// # Parking and recovery
//
// A run that waits for a distant timer, an answer or an event is parked: its commit gives
// up the ownership, and its goroutine ends. It then needs only its rows in the store. The scheduler
// (scheduler.go) claims it when it is due, and so does a request for it (request.go).
// A claimed run is loaded (load.go) by replaying its journal, unless its machine is still
// cached (parked.go). Now and then a long run's commit carries a snapshot (snapshot.go), and the
// replay begins there. A run whose process has died is claimed and loaded in just the same way. Each
// call that it had out then ends as "crashed", and the machine sends it again or takes it to be in doubt.
//
// # What runs share
//
// A run that can't have one of these waits, and holds as little as it can meanwhile.
//
//   - Slots (slots.go) bound the active runs. A run without one goes back to the queue in the store.
//   - A source gives out turns at its gate (gate.go, health.go). A run's calls stand in a line (line.go)
//     until their source is prepared (prepare.go) and they have a turn, and only then get their intents.
//   - The runs of one "concurrency" key take turns (concurrency.go). One whose turn has not come is parked.
//   - Memory has a budget (memory.go), and heavy computing needs a permit (processors.go).
//
// A run that only waits for a source or for memory is suspended (suspend.go): it stays
// owned, and has no goroutine and no slot. One that may be killing its owners computes on trial (trial.go).
//
// # Invariants
//
//   - A run's call, unless it is local, goes out only after its intent is on disk. So after a crash, an intent
//     with no result marks exactly the calls that may have taken effect.
//   - Each commit carries the epoch of the owner's claim. A former owner can write nothing, and so sends nothing new.
//   - Whoever starts, answers or cancels a run hears of success only after the commit.
//   - A run that needs a feature which this wf lacks is never changed.
//   - Every goroutine is counted in Driver.workers, and Close waits for them all.
package driver

// Package trigger starts runs that nobody asks for in person: on a schedule, for
// each delivery to a webhook, or for each submission of a form (public_form.go).
//
// Each due time or delivery is a firing, which is recorded with its outcome.
// These invariants hold:
//
//   - A due time gives at most one run, across crashes and servers. The commit
//     that creates the run, or that records why there is none, also advances the
//     schedule, and fails if another process has done so.
//   - A firing becomes a run whether or not its sources are up. The run waits for them.
//   - A firing that can't be written is still owed, and is tried again.
//   - A trigger that needs a newer wf, or whose deployment does, is left as it
//     is: nothing is recorded, advanced or alerted, so that a newer server can fire it.
//   - A webhook's secret is encrypted if, and only if, the trigger needs feature.SealedSecret.
//   - A trigger is read from the store each time. Any process may save one at any time.
//   - Templates and kept requests never get a header that carries a credential.
//
// ticker.go finds the schedules that are due, and fire.go fires one. A delivery is
// verified in webhook.go, becomes a run or an event in arrival.go, and is answered in answer.go.
// request.go, body.go and form.go read it. settings.go parses a webhook's settings,
// settings_check.go checks them, webhook_save.go stores them, and secret.go keeps the secrets.
// change.go saves and pauses. upkeep.go corrects what is stored, after a clock was set
// back or a key has come. Package admit creates the runs, and package
// schedule computes the times.
package trigger

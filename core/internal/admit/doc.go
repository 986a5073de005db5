// Package admit is the one way to a new run. run.start, publish, run.rerun,
// schedules, webhooks, alerts and start steps each fill in a [Request] and call
// [Admitter.Start]. Nothing else asks the driver to create a run.
//
// Start takes these steps in order. Only the last one writes anything.
//
//  1. Resolve the deployment by its id.
//  2. Apply the key: if a run has it already, that run is the answer.
//  3. Judge the deployment: does its workflow fit its sources and its stored state as they are now?
//  4. Check the input against the workflow's schema, and add the defaults.
//  5. Create the run, in one commit with the firing, the alert or the start step's key that it is for.
//     With "concurrency", that commit also queues the run, or finds that it is to be skipped.
//
// There are two shortcuts. publish and run.rerun have done steps 1 and 3 already,
// and pass the result as Request.Judged. A plain run.start takes the deployment from
// memory, has the commit confirm that it is current, and starts over if it is not.
//
// The store guards what may change between these steps, also across processes.
// Of two requests with one key, one creates the run and the other is given it.
//
// A request that can't become a run gives a [*Refusal], which each caller reports
// in its own way. An artifact that needs a newer wf gives the error
// needs_newer_wf instead. That is no refusal, because another server may start the run.
//
// Start reading at admit.go. readiness.go judges a deployment. rerun.go adds
// what a rerun needs, and child.go what a start step does.
package admit

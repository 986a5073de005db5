package wfcli

import (
	"cmp"

	"github.com/wf/wf/core"
)

// describeParam returns a parameter's description in help. An operation describes its
// parameters briefly or not at all, to keep MCP's list of tools short, so help adds to that.
func describeParam(op core.Operation, p core.Param) string {
	if p.Name == waitParam && waitsOnRun(op) {
		// The default differs from the operation's, since the command follows the run.
		return "Wait at most this long (default: until the run ends or is interrupted)"
	}
	return cmp.Or(specificParams[op.Name][p.Name], p.Description, commonParams[p.Name])
}

// commonParams describe, by name, the parameters that their operation leaves undescribed.
var commonParams = map[string]string{
	"confirm":    "Go ahead; without it, the command only says what it would do",
	"cursor":     "Go on where the last page ended",
	"error_code": "Only runs that failed with this code",
	"graph":      "Also give the draft's graph",
	"in":         "Give title to search only the titles, by whole words",
	"input":      "The input, as an object",
	"limit":      "How many to show",
	"payload":    "The answer, in the shape of the interrupt's resume_schema, or of its outcome's schema. Default: the interrupt's defaults",
	"until":      "Only runs that started before this time, or this long ago. A time without an offset is in UTC",
	"vars":       "The values of the workflow's vars, as an object",
}

// runFilterParams describe the filters of the operations that select runs.
var runFilterParams = map[string]string{
	"deployment": "Only runs of this deployment",
	"parent":     "Only runs that this run has started",
	"since":      "Only runs that started since this time, or within an age such as 2h",
	"status":     "Only runs that are queued, running, waiting, interrupted, completed, failed or cancelled",
	"version":    "Only runs of this version of the workflow",
}

// specificParams describe parameters by operation and name, in place of any other description.
var specificParams = map[string]map[string]string{
	"artifact.graph": {"version": "Default: the latest"},
	"cap.list": {
		"brief":  "Shorten the reply, as MCP does by default",
		"source": "Only the capabilities of this source",
	},
	"cap.inspect": {"brief": "Shorten the reply, as MCP does by default"},
	"deploy.save": {"artifact": "The name of a saved workflow"},
	"draft.create": {
		"artifact":   "Start from this saved workflow",
		"capability": "Start with one step that calls this capability",
		"version":    "The version of --artifact. Default: the latest",
		"workflow":   "Start from this workflow",
	},
	"draft.from_text": {
		"syntax": "json or yaml",
		"text":   "The workflow as text",
	},
	"draft.scope": {"cursor": "The position in --text, in characters. Default: its end"},
	"draft.test": {
		"run":     "What expressions read as run.id, run.started_at and run.scheduled_at",
		"samples": "Also give each step's input and output",
		"state":   "The persisted state that the run begins with",
	},
	"event.list": {
		"key":  "Only events with this key",
		"name": "Only events with this name",
	},
	"event.send":      {"idempotency_key": "A repeat sends no second event"},
	"project.apply":   {"deployments": "The project's deployments", "environment": "The name of the environment that is applied"},
	"publish":         {"revision": "Refuse unless --draft is at this revision"},
	"run.cancel_many": runFilterParams,
	"run.inspect":     {"wait_seconds": "Wait this long for the run to end or be interrupted"},
	"run.list":        runFilterParams,
	"run.rerun_many":  runFilterParams,
	"run.rerun":       {"confirm": "Go ahead even if that may repeat an effect"},
	"run.start":       {"version": "Refuse unless this version is the one that is deployed"},
	"run.trace": {
		"from":    "Start at the item with this seq",
		"outcome": "Only items with this outcome",
		"step":    "Only this step, such as each.fetch, or this address, such as each[3].fetch",
		"within":  "Only this address and the steps inside it",
	},
	"trigger.list": {"deployment": "Only the triggers of this deployment"},
	"trigger.replay": {
		"confirm": "Replay it even if it has already started a run or sent an event",
		"firing":  "The number of the firing, as trigger inspect shows it",
	},
	"trigger.save": {
		"deployment":   "The deployment to run",
		"event":        "{name, key}: the webhook sends this event, and starts no run",
		"if":           "A condition on request; the webhook ignores a delivery for which it is false",
		"key":          "A template over request; a delivery that repeats a key gets the first run",
		"map":          "A template that makes the run's input from request",
		"methods":      "The HTTP methods that the webhook takes. Default: POST",
		"missed":       "After downtime, catch_up (default) runs once for the missed times, and skip doesn't run",
		"overlap":      "While the previous run is unfinished, skip (default) starts no run, and allow starts one",
		"reply":        "A template for the webhook's reply: {status, headers, body}",
		"secret_env":   "The server's variable that holds the webhook's secret",
		"verify":       "The sender's proof: github, gitlab, slack, stripe, shopify, standard, none, or {header, hmac, encoding, prefix}",
		"wait_seconds": "The webhook waits this long for the run, and replies with its output",
		"webhook":      "Start a run for each request to a URL",
	},
}

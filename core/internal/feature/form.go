package feature

// Form is needed by a trigger that is a form, and is what marks it as one. An older wf would take it for a webhook.
var Form = register("trigger.form")

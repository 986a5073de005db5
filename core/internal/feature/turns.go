package feature

// Turns is needed by a run that takes turns with others, and so has a record.Place: see journal.Admitted.
var Turns = register("event.turn")

package feature

// DeferredCall is needed by a journal in which a call has ended without a result, to be sent again: see journal.Event.Deferred.
var DeferredCall = register("event.deferred")

package feature

// SealedSecret is needed by a webhook whose stored secret is encrypted with the store's key.
var SealedSecret = register("trigger.sealed_secret")

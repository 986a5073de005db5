package feature

// SealedSecret is needed by a webhook whose stored secret is encrypted with the store's key.
var SealedSecret = register("trigger.sealed_secret")

// WebhookSettings is needed by a webhook that has any of verify, if, map, key, reply, event and the like.
var WebhookSettings = register("trigger.webhook_settings")

package core

import (
	"context"

	"github.com/wf/wf/core/diag"
)

// Delivery is one request to a webhook.
type Delivery struct {
	Trigger string
	Body    []byte
	// Key, if not empty, makes a repeat return the first run.
	Key string
	// Proves reports whether the sender has shown that it knows the secret.
	Proves func(secret string) bool
}

// Deliver starts a webhook's run, and returns its id once that is on disk. Its error is a *diag.Error.
func (a *WorkflowApi) Deliver(ctx context.Context, d Delivery) (run string, err error) {
	return "", diag.Errorf(diag.NotFound, "there is no webhook %q", d.Trigger)
}

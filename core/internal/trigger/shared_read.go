package trigger

import (
	"context"
	"runtime"
	"sync"

	"github.com/wf/wf/core/record"
)

// webhookRead is one read of a webhook and its secret, for all the deliveries that arrived before it began.
// No later delivery gets it, so it is no cache: a pause or a new secret holds at once, whichever process has saved it.
type webhookRead struct {
	// done is closed once the other fields are set. Nothing changes them afterwards.
	done    chan struct{}
	webhook record.Trigger
	hook    *hook
	secret  func() (string, error)
	err     error
}

// readForDelivery returns the webhook as it is now. Deliveries that arrive together share
// the read, since the store's row and the key's file would be a quarter of the cost of each.
func (s *Service) readForDelivery(ctx context.Context, id string) (*webhookRead, error) {
	read := &webhookRead{done: make(chan struct{})}
	if next, isShared := s.nextReads.LoadOrStore(id, read); isShared {
		read = next.(*webhookRead)
		<-read.done
		return read, read.err
	}
	defer close(read.done)
	runtime.Gosched() // This lets the deliveries that are ready to run join, and costs an idle server nothing.
	s.nextReads.Delete(id)
	read.webhook, read.hook, read.err = s.findWebhook(ctx, id)
	read.secret = sync.OnceValues(func() (string, error) { return readSecret(read.webhook, s.LoadKey) })
	return read, read.err
}

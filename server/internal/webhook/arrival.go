package webhook

import (
	"errors"
	"io"

	"golang.org/x/sync/semaphore"
)

var errNoRoom = errors.New("too many large deliveries are arriving at once; send this one again later")

// arrival is a body whose sender has proved nothing yet, since a signature needs
// all of it. All of them share one room, which bounds what strangers can make the server hold.
type arrival struct {
	io.ReadCloser
	room *semaphore.Weighted
	held int64
}

func (a *arrival) Read(p []byte) (int, error) {
	n, err := a.ReadCloser.Read(p)
	if !a.room.TryAcquire(int64(n)) {
		return 0, errNoRoom
	}
	a.held += int64(n)
	return n, err
}

func (a *arrival) leave() {
	a.room.Release(a.held)
	a.held = 0
}

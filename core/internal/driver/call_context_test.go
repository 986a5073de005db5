package driver

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestACallsContextEndsAsOneWithADeadlineDoes(t *testing.T) {
	for _, cause := range []string{"deadline", "cancel", "parent"} {
		for _, isAwaited := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				parent, cancelParent := context.WithCancel(t.Context())
				defer cancelParent()
				c := &callContext{parent: parent, deadline: time.Now().Add(time.Minute)}
				if isAwaited {
					c.Done()
				}
				if c.Err() != nil {
					t.Fatalf("it has ended at once, with %v", c.Err())
				}
				want := context.Canceled
				switch cause {
				case "deadline":
					want = context.DeadlineExceeded
					time.Sleep(time.Minute)
				case "cancel":
					c.cancel()
				default:
					cancelParent()
				}
				synctest.Wait()
				if !errors.Is(c.Err(), want) {
					t.Errorf("after the %s, its error is %v", cause, c.Err())
				}
				<-c.Done()
			})
		}
	}
}

package approval

import (
	"testing"
	"time"
)

func TestThePageNamesTheRunAboveTheDeadline(t *testing.T) {
	q := question{Message: "Ship?", ExpiresAt: time.Date(2027, 3, 28, 14, 30, 0, 0, time.UTC)}
	const deadline = "Answer by 28 March 2027, 14:30 UTC."
	for title, want := range map[string]string{"": deadline, "Order A-1042": "Order A-1042\n" + deadline} {
		if page := q.page(title); page.Title != "Ship?" || page.Text != want {
			t.Errorf("with the title %q, the page is %+v", title, page)
		}
	}
}

package timetext

import (
	"testing"
	"time"
)

// The zone matters only to a text without an offset, and a time reads back from the way in which wf writes it.
func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2027-03-28 14:30", "20270328T143000,5+0200", "Sun, 28 Mar 27 14:30 GMT+01 (CET)", "03/04/2027"} {
		f.Add(seed)
	}
	east := time.FixedZone("", 3600)
	f.Fuzz(func(t *testing.T, text string) {
		at, err := Parse(text, time.UTC)
		inEast, eastErr := Parse(text, east)
		if (err == nil) != (eastErr == nil) {
			t.Fatalf("in one zone it gives %v, and in another %v", err, eastErr)
		}
		if err != nil {
			return
		}
		if shift := at.Sub(inEast); shift != 0 && shift != time.Hour {
			t.Errorf("a zone that is an hour ahead moves it by %v", shift)
		}
		if again, err := Parse(at.Format(time.RFC3339Nano), east); err != nil || !again.Equal(at) {
			t.Errorf("%v reads back as %v, %v", at, again, err)
		}
	})
}

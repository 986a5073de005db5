package snapshot_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/wf/wf/core/internal/snapshot"
	"github.com/wf/wf/core/internal/value"
)

// Any value comes back, also where its parts are shared, and a snapshot with a changed byte is refused.
func FuzzSnapshot(f *testing.F) {
	f.Add([]byte(`[{"a":[[],{}],"a text that is long enough to be written only once":-1.5},null,18446744073709551615]`), uint(1), byte(1))
	f.Fuzz(func(t *testing.T, text []byte, at uint, flipped byte) {
		v, _ := value.Decode(text)
		r := &root{raw: text, values: []any{v, string(text), v}}
		if list, isList := v.([]any); isList {
			cut := at % uint(len(list)+1)
			r.values = slices.Concat([]any{list[:cut]}, r.values, []any{list[cut:]})
		}
		_, data := roundTrip(t, r, snapshot.Context{})
		data[at%uint(len(data))] ^= flipped
		if _, err := format.Decode(data, snapshot.Context{}); errors.Is(err, snapshot.ErrUnusable) != (flipped != 0) {
			t.Errorf("with the bits %08b flipped it gives %v", flipped, err)
		}
	})
}

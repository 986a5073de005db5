package snapshot_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/internal/snapshot"
)

type outside struct{ do func() }

type node struct {
	next   *node
	list   *[]int32
	extern *outside
}

type root struct {
	inner   struct{ list []int32 }
	nodes   map[int]*node
	at      time.Time
	raw     []byte
	values  []any
	scratch func() `snapshot:"-"`
}

var format = snapshot.NewFormat[root](1, (*outside)(nil), (*time.Location)(nil))

func roundTrip(t *testing.T, r *root, context snapshot.Context) (*root, []byte) {
	t.Helper()
	data, err := format.Encode(r, context, math.MaxInt)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := format.Decode(data, context)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(decoded, r) {
		t.Fatalf("got %+v, want %+v", decoded, r)
	}
	return decoded, data
}

func address(v any) uintptr { return reflect.ValueOf(v).Pointer() }

func TestAGraphComesBackWithItsCyclesAndItsReferences(t *testing.T) {
	extern := &outside{do: func() {}}
	r := &root{at: time.UnixMicro(1e15).UTC(), raw: []byte("a\x00\xff")}
	r.inner.list = []int32{-1, math.MaxInt32}
	ring := &node{list: &r.inner.list, extern: extern}
	ring.next = &node{next: ring}
	r.nodes = map[int]*node{-1: ring, 2: ring.next, 3: nil}
	r.values = []any{nil, true, int64(math.MinInt64), uint64(math.MaxUint64), 1e21, "", "\xff", []any{}, map[string]any{"": nil}}

	got, _ := roundTrip(t, r, snapshot.Context{Objects: []any{extern, extern}})
	first := got.nodes[-1]
	if first == ring || first.next != got.nodes[2] || first.next.next != first {
		t.Error("the ring is not a copy of the same shape")
	}
	if first.list != &got.inner.list || first.extern != extern {
		t.Error("a pointer to the root's field, or to the context's object, leads to a copy")
	}
	if _, err := format.Encode(r, snapshot.Context{}, math.MaxInt); err == nil || !strings.Contains(err.Error(), "outside") {
		t.Errorf("an object that the context lacks gave %v", err)
	}
}

func TestATaggedFieldIsLeftOut(t *testing.T) {
	data, err := format.Encode(&root{scratch: func() {}}, snapshot.Context{}, math.MaxInt)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := format.Decode(data, snapshot.Context{}); err != nil || got.scratch != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSharedValuesDoNotMultiply(t *testing.T) {
	text := strings.Repeat("x", 1<<20)
	object := map[string]any{text: text}
	r := &root{values: slices.Repeat([]any{text, object, []any{object}}, 200)}
	got, data := roundTrip(t, r, snapshot.Context{})
	if len(data) > len(text)+10_000 {
		t.Errorf("the snapshot has %d bytes", len(data))
	}
	for i := 3; i < len(got.values); i++ {
		if address(got.values[i]) != address(got.values[i-3]) {
			t.Fatalf("value %d is a copy", i)
		}
	}
}

// A list that grows in place leaves such prefixes with the steps that have read it.
func TestThePrefixesOfAListAreWrittenOnce(t *testing.T) {
	const length = 1000
	list := make([]any, 0, length+1)
	r := &root{}
	for i := range length {
		list = append(list, int64(i))
		r.values = append(r.values, list)
	}
	r.values = append(r.values, append(list, list[:2]))

	got, data := roundTrip(t, r, snapshot.Context{})
	arrays := map[uintptr]bool{}
	for _, v := range got.values {
		arrays[address(v)] = true
		if prefix := v.([]any); cap(prefix) != len(prefix) {
			t.Fatal("an append to one prefix would change the next")
		}
	}
	if len(data) > 10*length || len(arrays) > 20 {
		t.Errorf("the snapshot has %d bytes, and gives %d arrays", len(data), len(arrays))
	}
}

func TestOnlyTheSameBytesVersionLayoutAndKeyAreDecoded(t *testing.T) {
	context := snapshot.Context{Key: "run"}
	_, data := roundTrip(t, &root{values: []any{"text", int64(7)}}, context)
	wantUnusable := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, snapshot.ErrUnusable) {
			t.Errorf("%s gave %v", what, err)
		}
	}
	for i := range data {
		damaged := slices.Clone(data)
		damaged[i] ^= 1
		_, err := format.Decode(damaged, context)
		wantUnusable("a flipped bit", err)
		_, err = format.Decode(data[:i], context)
		wantUnusable("a part", err)
	}
	_, err := format.Decode(data, snapshot.Context{Key: "another run"})
	wantUnusable("another key", err)
	_, err = snapshot.NewFormat[root](2, (*outside)(nil), (*time.Location)(nil)).Decode(data, context)
	wantUnusable("another version", err)

	type root struct{ Values []any }
	_, err = snapshot.NewFormat[root](1).Decode(data, context)
	wantUnusable("other fields", err)
}

func TestWhatCannotBeEncodedIsNamed(t *testing.T) {
	_, err := snapshot.NewFormat[node](1).Layout()
	if err == nil || !strings.Contains(err.Error(), "outside.do") {
		t.Errorf("a function gave %v", err)
	}
	_, err = format.Encode(&root{values: []any{time.Second}}, snapshot.Context{}, math.MaxInt)
	if err == nil || !strings.Contains(err.Error(), "time.Duration") {
		t.Errorf("a value that is no JSON gave %v", err)
	}
	for _, large := range []*root{{raw: make([]byte, 200)}, {values: make([]any, 200)}, {values: []any{strings.Repeat("x", 200)}}} {
		if _, err := format.Encode(large, snapshot.Context{}, 100); !errors.Is(err, snapshot.ErrTooLarge) {
			t.Errorf("a large graph gave %v", err)
		}
	}
}

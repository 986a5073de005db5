package value

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTheStartOfAnEncodingIsThatOfTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "€", "😀", `"`, "\n", "\x00", "\xff", "\x80", "\xe2\x82"}
	text := func() string {
		var b strings.Builder
		for range random.IntN(30) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	for range 2000 {
		v := []any{text(), map[string]any{text(): []any{int64(12), text(), nil}, "b": 1.5}, text()}
		whole := Encode(v)
		limit := 1 + random.IntN(len(whole)+5)>>random.IntN(5)
		start, length := EncodeStart(v, limit)
		if length != len(whole) || !bytes.Equal(start, whole[:min(limit, length)]) {
			t.Fatalf("%d bytes of %s are %s, of %d", limit, whole, start, length)
		}
	}
}

func TestALargeValueIsEncodedIntoABufferOfItsSize(t *testing.T) {
	const count = 100_000
	v := map[string]any{"list": slices.Repeat([]any{1.5}, count), "text": strings.Repeat("é\n", count)}
	want := `{"list":[1.5` + strings.Repeat(",1.5", count-1) + `],"text":"` + strings.Repeat(`é\n`, count) + `"}`
	got := Encode(v)
	if string(got) != want || cap(got) != len(want) {
		t.Errorf("got %d bytes in a buffer of %d, want %d; equal: %t", len(got), cap(got), len(want), string(got) == want)
	}
}

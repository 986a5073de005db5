package value

import (
	"bytes"
	"math/rand/v2"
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

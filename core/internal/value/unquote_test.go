package value

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestAStringIsReadAsTheLibraryReadsItWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "abcd", "é", "😀", `\"`, `\\`, `\n`, `\u00e9`, `\ud83d\ude00`, `\ud83d`, `\ude00`, "\xff", "\x80", "\xe2\x82"}
	for range 300 {
		quoted := []byte(`"`)
		size := random.IntN(3*pieceBytes) >> (12 * random.IntN(2))
		for len(quoted) < size {
			quoted = append(quoted, parts[random.IntN(len(parts))]...)
		}
		quoted = append(quoted, '"')
		token, err := jsontext.NewDecoder(bytes.NewReader(quoted), lenient...).ReadToken()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Decode(quoted); err != nil || got != token.String() {
			t.Fatalf("a string of %d bytes is read differently (%v)", len(quoted), err)
		}
	}
}

package journal

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// fillAtRandom goes by reflection, so that it also sets a field which is added later.
func fillAtRandom(v reflect.Value, random *rand.Rand) {
	if !v.CanSet() || v.Kind() != reflect.Struct && random.IntN(3) == 0 {
		return
	}
	texts := []string{"a", "é\"\\<\u2028", "\n\x00", "\xff{"}
	values := []string{`1.5`, `{"a":[1,"<é>"],"b":null}`, `"\n"`, `{}`}
	switch v.Kind() {
	case reflect.String:
		v.SetString(texts[random.IntN(len(texts))])
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(random.Int64N(2000) - 1000)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillAtRandom(v.Elem(), random)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fillAtRandom(field, random)
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes([]byte(values[random.IntN(len(values))]))
			return
		}
		length := 1 + random.IntN(2)
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			fillAtRandom(v.Index(i), random)
		}
	}
}

func TestEncodeGivesWhatMarshalDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var entry Entry
		fillAtRandom(reflect.ValueOf(&entry).Elem(), random)
		if got, want := entry.Encode(), Marshal(&entry); !bytes.Equal(got, want) {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	value := jsontext.Value(`{"n":1,"text":"some words"}`)
	entry := &Entry{
		Version: Version,
		Event:   Event{Kind: Returned, At: 1_800_000_000_000, Step: "a", Outcome: "ok", Output: value},
		Sent:    []Intent{{Step: "b", InputHash: HashInput(value)}},
		Trace:   []Item{{Step: "a", Use: "s.send", Attempt: 1, Input: value, Outcome: "ok", Started: 1_800_000_000_000, Caused: true}},
	}
	b.Run("Encode", func(b *testing.B) {
		for b.Loop() {
			entry.Encode()
		}
	})
	b.Run("Marshal", func(b *testing.B) {
		for b.Loop() {
			Marshal(entry)
		}
	})
}

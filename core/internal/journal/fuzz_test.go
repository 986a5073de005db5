package journal

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/wf/wf/core/internal/value"
)

// The hand-written encoder agrees with the library on every entry that can be read.
func FuzzEntry(f *testing.F) {
	f.Add([]byte(`{"v":1,"needs":["event.deferred"],"kind":"result","at":5,"step":"a[0].b","error":{"code":"c","message":"é\u2028<"},` +
		`"fate":"unsent","retry_at":6,"deferred":true,"deferred_since":-1,"log":[],"sent":[{"step":"b","hash":"00"}]}`))
	f.Add([]byte(`{"v":1,"kind":"start","at":1,"start":{"input":{}},"output":[1.50,"\ud83d"],"event_seq":3,"by":"\u0000",` +
		`"trace":[{"step":"a","attempt":1,"input":null,"outcome":"ok","omitted":[{"path":"/a"}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		entry, err := Decode(data)
		if err != nil {
			return
		}
		encoded := entry.Encode()
		again, err := Decode(encoded)
		if err != nil || !json.Valid(encoded) || !bytes.Equal(again.Encode(), encoded) {
			t.Fatalf("%s doesn't read back (%v)", encoded, err)
		}
		// The library reformats raw values, and writes the empty lists that Encode leaves out.
		entry.Sent = append([]Intent(nil), entry.Sent...)
		entry.Trace = append([]Item(nil), entry.Trace...)
		got, gotErr := value.Decode(encoded)
		want, wantErr := value.Decode(Marshal(entry))
		if (gotErr == nil) != (wantErr == nil) || !bytes.Equal(value.Encode(got), value.Encode(want)) {
			t.Errorf("got  %s\nwant %s", encoded, Marshal(entry))
		}
	})
}

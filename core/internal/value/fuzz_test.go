package value

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

// Decode takes what encoding/json takes, and means the same by it. A value reads back exactly, and its start is a prefix.
func FuzzValue(f *testing.F) {
	f.Add([]byte(`{"b":[1.0,1e21,-0,9007199254740993.0,18446744073709551615],"a":"\ud83d\ude00\ud83d\"é","a":null}`), uint8(9))
	f.Add([]byte(`["éééééé\n",1e-7,true]`), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, limit uint8) {
		v, err := Decode(data)
		var want any
		wantErr := json.Unmarshal(data, &want)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("it gives %v, and encoding/json gives %v", err, wantErr)
		}
		if err != nil {
			return
		}
		encoded := Encode(v)
		var got any
		if err := json.Unmarshal(encoded, &got); err != nil || !utf8.Valid(encoded) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is another value (%v)", encoded, err)
		}
		if again, err := Decode(encoded); err != nil || !reflect.DeepEqual(again, v) {
			t.Errorf("%#v reads back as %#v, %v", v, again, err)
		}
		if start, length := EncodeStart(v, int(limit)+1); length != len(encoded) || !bytes.HasPrefix(encoded, start) {
			t.Errorf("%s starts with %s, and has %d bytes", encoded, start, length)
		}
	})
}

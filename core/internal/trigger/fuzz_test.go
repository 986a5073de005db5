package trigger

import (
	"bytes"
	"encoding/json"
	"net/url"
	"reflect"
	"testing"
	"unicode/utf8"

	"github.com/wf/wf/core/internal/sender"
)

// Any delivery can be shown, is the same after it has been kept, and has the fields that net/url finds in it.
func FuzzDelivery(f *testing.F) {
	f.Add("application/json", []byte("\uFEFF{\"a\": 1}\n"))
	f.Add("text/plain; charset=utf-16le", []byte("{\x00}\x00"))
	f.Add(urlEncodedForm, []byte("a=1&b=%C3%A9+x&&a="))
	f.Add(urlEncodedForm+"; charset=latin1", []byte("%E9=%E9"))
	f.Add("multipart/form-data; boundary=b", []byte("--b\r\nContent-Disposition: form-data; name=\"a\"; filename=\"f\"\r\n\r\nx\r\n--b--"))
	f.Fuzz(func(t *testing.T, contentType string, data []byte) {
		request := Request{Method: "POST", Header: sender.Header{"Content-Type": {validText(contentType)}}, Body: data}
		shown := request.Show()
		if !json.Valid(shown) || !utf8.Valid(shown) {
			t.Errorf("it is shown as %q", shown)
		}
		b := readBody(request)
		if encoded := request.encode(); encoded != nil {
			kept, err := decodeRequest(encoded)
			if err != nil || !bytes.Equal(kept.Show(), shown) || !bytes.Equal(readBody(kept).identity(), b.identity()) {
				t.Errorf("%s is kept as %s, %v", shown, kept.Show(), err)
			}
		}

		want, err := url.ParseQuery(string(bytes.TrimSpace(data)))
		if err != nil || b.urlEncoded == nil || contentType != urlEncodedForm {
			return
		}
		got := url.Values{}
		for _, p := range b.urlEncoded {
			got.Add(p.field, string(p.data))
		}
		for name := range want {
			if text, _ := decodeText([]byte(name), ""); string(text) != name {
				return // A byte-order mark is no part of a name.
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("its fields are %q, want %q", got, want)
		}
	})
}

package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// reader is a decoder with its input. From a bytes.Buffer, a decoder reads without a copy.
type reader struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
}

var (
	readers = sync.Pool{New: func() any { return new(reader) }}
	lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	// emptyInput replaces the input of a pooled decoder, which would keep it alive.
	emptyInput = bytes.NewReader(nil)
)

// Decode parses one JSON text. Of two equal keys the last wins, and invalid
// UTF-8 is read as U+FFFD.
func Decode(data []byte) (any, error) {
	r := readers.Get().(*reader)
	decoder := &r.decoder
	defer func() {
		decoder.Reset(emptyInput)
		r.input = bytes.Buffer{}
		readers.Put(r)
	}()
	r.input = *bytes.NewBuffer(data)
	decoder.Reset(&r.input, lenient...)
	v, err := decode(decoder)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the text is empty")
	}
	if err != nil {
		return nil, errors.New(Reason(err))
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return v, nil
}

// Reason returns why a text is not JSON. The library gives that together with its place only as text, which begins with its own name.
func Reason(err error) string { return strings.TrimPrefix(err.Error(), "jsontext: ") }

func decode(decoder *jsontext.Decoder) (any, error) {
	if decoder.PeekKind() == '"' {
		quoted, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		return unquote(quoted), nil
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case 't', 'f':
		return token.Bool(), nil
	case '0':
		return parseNumber(token.String())
	case '[':
		return decodeList(decoder)
	case '{':
		return decodeObject(decoder)
	}
	return nil, nil
}

func decodeList(decoder *jsontext.Decoder) (any, error) {
	list := []any{}
	for decoder.PeekKind() != ']' {
		item, err := decode(decoder)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := decoder.ReadToken()
	return list, err
}

func decodeObject(decoder *jsontext.Decoder) (any, error) {
	object := map[string]any{}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		key := token.String() // The token is valid only until the next read.
		item, err := decode(decoder)
		if err != nil {
			return nil, err
		}
		object[key] = item
	}
	_, err := decoder.ReadToken()
	return object, err
}

// parseNumber returns a JSON number in its canonical form.
func parseNumber(text string) (any, error) {
	// A spreadsheet's 9007199254740993.0 would lose its last digit as a float.
	const exactDigits = 15
	whole, fraction, hasPoint := strings.Cut(text, ".")
	if hasPoint && len(whole) > exactDigits && strings.Trim(fraction, "0") == "" {
		text = whole
	}
	if !strings.Contains(text, ".") { // Each attempt that fails allocates an error.
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, nil
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return n, nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, fmt.Errorf("the number %.30s is out of range", text)
	}
	return Float(f), nil
}

// Text is v as it is written into a string: a string as it is, all else as JSON.
func Text(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return string(Encode(v))
}

// Preview returns data if it has at most size bytes. Otherwise it returns the
// start, cut between characters, and an ellipsis.
func Preview(data []byte, size int) string {
	if len(data) <= size {
		return string(data)
	}
	return string(bytes.ToValidUTF8(data[:size], nil)) + "…"
}

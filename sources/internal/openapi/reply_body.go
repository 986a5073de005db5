package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/internal/charset"
)

// bodyReader says how the body of a response is read.
type bodyReader struct {
	// format is that of the media type which wf asks for.
	format bodyFormat
	// isString says that the declared JSON value is a string. Servers also send one without quotes.
	isString bool
	// others are the response's media types of another format, such as a PDF beside JSON.
	others []otherMedia
}

// otherMedia is a media type that a response may have in place of the one that wf asks for.
type otherMedia struct {
	// name may be a range, such as image/*.
	name   string
	format bodyFormat
}

// undeclaredBody reads a body by its Content-Type alone.
var undeclaredBody = bodyReader{format: formatUndeclared}

// defaultTypes are those that servers put on any body, also on JSON.
var defaultTypes = []string{"text/plain", "text/html", typeBytes}

// rawBody is a response's body, with the headers that say how to read it.
type rawBody struct {
	data        []byte
	contentType string
	// accept and acceptCharset are headers of the request.
	accept        string
	acceptCharset string
}

// rawBody returns the body of the exchange's last response.
func (x *exchange) rawBody(resp *http.Response, data []byte) rawBody {
	asked := func(name string) string { return cmp.Or(x.secrets.header.Get(name), x.header.Get(name)) }
	return rawBody{
		data:          data,
		contentType:   resp.Header.Get("Content-Type"),
		accept:        asked("Accept"),
		acceptCharset: asked("Accept-Charset"),
	}
}

// binaryBody is the output for a body that is not text.
type binaryBody struct {
	Data        []byte `json:"base64"`
	ContentType string `json:"content_type"`
}

var errNotJSON = errors.New("the reply is not the JSON that its Content-Type says")

// read returns a body as nil, a string, a json.RawMessage or a binaryBody. A declared format wins
// over the Content-Type, so that the output fits its schema. An error comes with the body's text,
// so that a failure can show it.
func (r bodyReader) read(body rawBody) (any, error) {
	format := r.declaredFormat(body)
	if len(body.data) == 0 && (format == formatJSON || format == formatUndeclared) {
		return nil, nil
	}
	sentFormat := formatOf(body.contentType)
	if format == formatUndeclared {
		format = sentFormat
	}
	file := binaryBody{Data: body.data, ContentType: body.contentType}
	looksBinary := format == formatUndeclared && !utf8.Valid(body.data)
	if format.isFile() || looksBinary {
		return file, nil
	}

	text, err := body.text()
	switch {
	case err != nil && sentFormat.isFile():
		return file, nil
	case err != nil:
		return string(text), err
	case format.isText(), r.isString && sentFormat != formatJSON:
		return string(text), nil
	case isJSON(text):
		return json.RawMessage(text), nil
	case sentFormat.isFile():
		return file, nil
	case sentFormat == formatJSON && !r.isString:
		return string(text), errNotJSON
	}
	return string(text), nil
}

// declaredFormat returns the format of the declared media type that the body has.
func (r bodyReader) declaredFormat(body rawBody) bodyFormat {
	sent := baseType(body.contentType)
	wasAskedFor := strings.Contains(strings.ToLower(body.accept), sent)
	mayBeMislabelled := slices.Contains(defaultTypes, sent) && !wasAskedFor
	if mayBeMislabelled {
		return r.format
	}
	for _, other := range r.others {
		if includesType(other.name, sent) {
			return other.format
		}
	}
	return r.format
}

// text decodes the body. The request's first Accept-Charset names the encoding where the server doesn't.
func (b rawBody) text() ([]byte, error) {
	firstCharset, _, _ := strings.Cut(b.acceptCharset, ",")
	text, err := charset.Decode(b.data, b.contentType, baseType(firstCharset))
	if err != nil {
		err = fmt.Errorf(`the reply's encoding is unknown: %w. Name it in a header of the input or the source, `+
			`as in "Accept-Charset": "windows-1252". The reply begins`, err)
	}
	return text, err
}

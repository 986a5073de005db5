package trigger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/internal/charset"
)

const byteOrderMark = "\uFEFF"

// bodyField is the input's field for a body that is a file, unless the input schema has another place for it.
const bodyField = "body"

// body is what a delivery holds: JSON, a form, text or a file. Reading it stores nothing.
type body struct {
	whole     part
	mediaType string
	// text is the whole as UTF-8, without spaces at its ends. unreadable says why it is not.
	text       []byte
	unreadable error
	// isJSON is true of an empty body too, which stands for {}.
	isJSON bool

	// parts are those of a multipart form. malformed says why they can't be read.
	parts     []part
	malformed error
	// urlEncoded has the fields of a body that can be read as a URL-encoded form.
	urlEncoded []part
}

// part is a whole body, or one part of a form.
type part struct {
	field       string
	fileName    string
	contentType string
	data        []byte
}

// readBody takes JSON as JSON whatever its Content-Type says, since senders often get that wrong.
func readBody(r Request) body {
	contentType := r.Header.Get("Content-Type")
	b := body{whole: part{fileName: r.Query.Get("name"), contentType: contentType, data: r.Body}}
	mediaType, params, _ := mime.ParseMediaType(contentType) // A malformed type counts as none.
	b.mediaType = mediaType
	if mediaType == urlEncodedForm { // curl says so of any body.
		b.whole.contentType = ""
	}
	if b.isForm() && !json.Valid(r.Body) {
		b.parts, b.malformed = readForm(r.Body, params["boundary"])
		if b.malformed == nil {
			return b
		}
	}
	b.text, b.unreadable = decodeText(r.Body, contentType)
	b.text = bytes.TrimSpace(b.text)
	b.isJSON = b.unreadable == nil && (len(b.text) == 0 || json.Valid(b.text))
	if mediaType == urlEncodedForm && !b.isJSON {
		b.urlEncoded = readURLEncoded(r.Body, params["charset"])
	}
	return b
}

// payloadOf returns the JSON of a body that is a form with only the sender's PayloadField, and else nil.
func (h *hook) payloadOf(body []byte) []byte {
	field := h.sender.PayloadField
	if field == "" || !bytes.HasPrefix(body, []byte(field+"=")) {
		return nil
	}
	if fields := readURLEncoded(body, ""); len(fields) == 1 && json.Valid(fields[0].data) {
		return fields[0].data
	}
	return nil
}

const urlEncodedForm = "application/x-www-form-urlencoded"

func (b body) isForm() bool { return b.mediaType == "multipart/form-data" && !b.isJSON }

// decodeText returns data as UTF-8. What is UTF-8 already stays as it is, because some
// HTTP clients put a default charset on all that they send.
func decodeText(data []byte, contentType string) ([]byte, error) {
	mayBeUTF16 := bytes.IndexByte(data, 0) >= 0
	if utf8.Valid(data) && !mayBeUTF16 {
		return bytes.TrimPrefix(data, []byte(byteOrderMark)), nil
	}
	return charset.Decode(data, contentType, "")
}

// identity returns JSON that is the same for a repeat of the delivery, although a form's boundary may differ.
func (b body) identity() []byte {
	if b.isJSON {
		return b.text
	}
	parts := b.parts
	if parts == nil {
		parts = []part{b.whole}
	}
	var list []any
	for _, p := range parts {
		sum := sha256.Sum256(p.data)
		list = append(list, p.field, p.fileName, hex.EncodeToString(sum[:]))
	}
	return value.Encode(list)
}

// inputOf returns a body as a run's input, and stores the files in it.
func (s *Service) inputOf(ctx context.Context, b body, wanted *schema.Schema) (any, error) {
	if b.isForm() {
		return s.multipartInput(ctx, b, wanted)
	}
	field, takesFile := placeOfFile(wanted.Type)
	if b.isURLEncodedFor(wanted.Type, takesFile) {
		return s.formInput(ctx, b.urlEncoded, wanted)
	}
	if !b.isFile(takesFile) {
		return s.jsonInput(b, wanted)
	}
	file, err := s.storePart(ctx, b.whole)
	if err != nil || field == "" {
		return file, err
	}
	return map[string]any{field: file}, nil
}

// templateBody returns a body as templates see it, and stores the files in it.
func (s *Service) templateBody(ctx context.Context, b body) (any, error) {
	switch {
	case b.isForm():
		return s.multipartInput(ctx, b, schema.Any)
	case b.urlEncoded != nil:
		return s.formInput(ctx, b.urlEncoded, schema.Any)
	case b.isFile(false):
		return s.storePart(ctx, b.whole)
	case b.isJSON || b.isMeantAsJSON() || b.unreadable != nil:
		return s.jsonInput(b, schema.Any)
	}
	text, err := decodeText(b.whole.data, b.whole.contentType) // Unlike b.text, this keeps the spaces at its ends.
	return string(text), err
}

// isURLEncodedFor reports whether a body is a form for an input. It must have one of the
// fields that the input declares, because curl gives a form's Content-Type to any body.
func (b body) isURLEncodedFor(input *schema.Type, takesFile bool) bool {
	if len(input.Props) == 0 || input.IsFile {
		return b.urlEncoded != nil && !takesFile
	}
	return slices.ContainsFunc(b.urlEncoded, func(p part) bool { return input.Props[p.field] != nil })
}

func (b body) hasNoType() bool { return b.mediaType == "" || b.mediaType == urlEncodedForm }

func (b body) isMeantAsJSON() bool {
	return strings.HasSuffix(b.mediaType, "json") || b.hasNoType() && bytes.HasPrefix(b.text, []byte("{"))
}

// isFile reports whether the whole body is a file. Text is one only for a workflow that takes
// a file, so that a sender's broken JSON is refused as such.
func (b body) isFile(isWanted bool) bool {
	if b.isJSON || b.isMeantAsJSON() {
		return false
	}
	claimsText := strings.HasPrefix(b.mediaType, "text/") || strings.HasSuffix(b.mediaType, "xml")
	return isWanted || !claimsText && !b.hasNoType()
}

// placeOfFile returns the field of an input that takes a whole body as a file, or "" if the
// input itself does. isDeclared says that the input schema has a file there.
func placeOfFile(input *schema.Type) (field string, isDeclared bool) {
	if input.CanBeFile() {
		return "", true
	}
	var fields []string
	for name, prop := range input.Props {
		if prop.CanBeFile() {
			fields = append(fields, name)
		}
	}
	if len(fields) == 1 {
		return fields[0], true
	}
	return bodyField, input.Props[bodyField] != nil && input.Props[bodyField].CanBeFile()
}

func (s *Service) jsonInput(b body, wanted *schema.Schema) (any, error) {
	if b.unreadable != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the body's encoding is unknown: %v", b.unreadable)
	}
	input, err := s.Decoder.Decode(b.text, wanted)
	if err == nil {
		return input, nil
	}
	if cause := reply.AsError(err); cause.Code == diag.InvalidParams {
		return nil, diag.Errorf(diag.InvalidParams,
			"the body must be JSON or a form with the input's fields, unless the webhook has a map, and %s", cause.Message)
	}
	return nil, err
}

// storePart returns the value of the stored file.
func (s *Service) storePart(ctx context.Context, p part) (any, error) {
	file, err := s.Decoder.Files.Put(ctx, cmp.Or(p.fileName, p.field, bodyField), p.contentType, bytes.NewReader(p.data))
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(file)
	if err != nil {
		return nil, err
	}
	return value.Decode(encoded)
}

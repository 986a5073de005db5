package trigger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/sender"
	"github.com/wf/wf/core/internal/value"
)

// maxKeptBodyBytes is the size of the largest body whose request is kept with its firing.
const maxKeptBodyBytes = 1 << 20

// Request is what a sender has sent. A kept one is stored as its JSON, a line end and its Body.
type Request struct {
	Method string        `json:"method"`
	Header sender.Header `json:"header"`
	Query  url.Values    `json:"query,omitempty"`
	// Body is unpacked.
	Body []byte `json:"-"`
}

// credentialWords mark the name of a header or of a query's parameter that carries a credential.
// A signature is one too, since whoever has it can send the request again.
var credentialWords = []string{
	"apikey", "assertion", "auth", "authorization", "cookie", "credential", "hmac", "jwt", "password", "secret", "sig", "signature", "token",
}

func namesCredential(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	for word := range strings.SplitSeq(name, "-") {
		if slices.Contains(credentialWords, word) {
			return true
		}
	}
	return name == "key" || strings.HasSuffix(name, "api-key") || strings.HasSuffix(name, "access-key")
}

func (h *hook) isCredential(header string) bool {
	return namesCredential(header) || strings.EqualFold(header, h.sender.ProofHeader)
}

// withoutCredentials returns the headers that templates may see, and that are kept. The secret may be "".
func (h *hook) withoutCredentials(header sender.Header, secret string) sender.Header {
	rest := make(sender.Header, len(header))
	for name, values := range header {
		holdsSecret := secret != "" && slices.Contains(values, secret)
		if !holdsSecret && !h.isCredential(name) {
			rest[name] = values
		}
	}
	return rest
}

// encode returns a request as it is kept, or nil if it is too large for that.
func (r Request) encode() []byte {
	if len(r.Body) > maxKeptBodyBytes {
		return nil
	}
	// A template may have to read a token in the query, so those are left out only here.
	query := url.Values{}
	for name, values := range r.Query {
		if !namesCredential(name) {
			query[name] = values
		}
	}
	r.Query = query
	head, _ := json.Marshal(r) // It has only strings.
	return slices.Concat(head, []byte("\n"), r.Body)
}

func decodeRequest(kept []byte) (Request, error) {
	head, body, _ := bytes.Cut(kept, []byte("\n"))
	r := Request{Body: body}
	if err := json.Unmarshal(head, &r); err != nil {
		return Request{}, fmt.Errorf("the kept request is damaged: %w", err)
	}
	return r, nil
}

// withBody returns the variable "request" of the templates.
func (r Request) withBody(body any) map[string]any {
	headers := map[string]any{}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = validText(strings.Join(values, ", "))
	}
	query := map[string]any{}
	for name, values := range r.Query {
		var list []any
		for _, text := range values {
			list = append(list, validText(text))
		}
		query[validText(name)] = list
		if len(list) == 1 {
			query[validText(name)] = list[0]
		}
	}
	return map[string]any{"method": r.Method, "headers": headers, "query": query, "body": body}
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// Show returns a request as JSON, in the shape that templates see. A body with files is only described.
func (r Request) Show() []byte {
	b := readBody(r)
	shown, err := value.Decode(b.text)
	switch {
	case err == nil:
	case b.urlEncoded != nil:
		shown = textFields(b.urlEncoded)
	case b.parts == nil && b.unreadable == nil:
		shown = string(b.text)
	default:
		shown = fmt.Sprintf("(%d bytes that are not text)", len(r.Body))
	}
	return value.Encode(r.withBody(shown))
}

// textFields returns an object with a string for each field of a form, or a list where its name is repeated.
func textFields(parts []part) map[string]any {
	fields := map[string]any{}
	for _, p := range parts {
		text := validText(string(p.data))
		switch earlier := fields[p.field].(type) {
		case nil:
			fields[p.field] = text
		case []any:
			fields[p.field] = append(earlier, text)
		default:
			fields[p.field] = []any{earlier, text}
		}
	}
	return fields
}

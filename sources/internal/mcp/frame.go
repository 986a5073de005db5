package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// edge is how much of each end is kept of a frame that is too large.
const edge = 256

// frame is one incoming message. Past its limit it keeps only its two ends, which
// tell whose answer it is.
type frame struct {
	data        []byte
	size, limit int
}

// newFrame has room for a value twice, since a result with structured content
// repeats it as text.
func (s *session) newFrame() *frame { return &frame{limit: 2*s.source.MaxValueBytes + 1<<20} }

func (f *frame) tooLarge() bool { return f.size > f.limit }

// add appends size bytes, of which part is all that was kept.
func (f *frame) add(part []byte, size int) {
	f.data, f.size = append(f.data, part...), f.size+size
	if f.tooLarge() && len(f.data) > 2*edge {
		f.data = slices.Concat(f.data[:edge], f.data[len(f.data)-edge:])
	}
}

// readLine adds a line with its end. An error means that the line has no end.
func (f *frame) readLine(from *bufio.Reader) error {
	for {
		part, err := from.ReadSlice('\n')
		f.add(part, len(part))
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// decode returns nil for what is no message. The SDK's decoder would allocate
// 32 KiB for each.
func (f *frame) decode() jsonrpc.Message {
	if f.tooLarge() {
		return nil
	}
	if !utf8.Valid(f.data) {
		f.data = bytes.ToValidUTF8(f.data, []byte("\uFFFD"))
	}
	var m struct {
		Version string         `json:"jsonrpc"`
		ID      any            `json:"id"`
		Method  string         `json:"method"`
		Params  jsontext.Value `json:"params"`
		Result  jsontext.Value `json:"result"`
		Error   *jsonrpc.Error `json:"error"`
	}
	if json.Unmarshal(f.data, &m, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil || m.Version != "2.0" {
		return nil
	}
	switch id, err := jsonrpc.MakeID(m.ID); {
	case err != nil || m.Method == "" && !id.IsValid():
		return nil
	case m.Method != "":
		return &jsonrpc.Request{ID: id, Method: m.Method, Params: []byte(m.Params)}
	case m.Error != nil:
		return &jsonrpc.Response{ID: id, Error: m.Error}
	default:
		return &jsonrpc.Response{ID: id, Result: []byte(m.Result)}
	}
}

// A response has three members, so its id stands before its result or after it.
var idPatterns = sync.OnceValue(func() (p struct{ before, none, after *regexp.Regexp }) {
	const version, id, body = `(?:"jsonrpc"\s*:\s*"2\.0"\s*,?\s*)?`, `"id"\s*:\s*(\d{1,15})\s*,?\s*`, `"(?:result|error)"`
	p.before = regexp.MustCompile(`^\s*\{\s*` + version + id + version + body)
	p.none = regexp.MustCompile(`^\s*\{\s*` + version + body)
	p.after = regexp.MustCompile(id + version + `\}\s*$`)
	return p
})

// answers returns the id of the request that a frame which can't be decoded answers.
func (f *frame) answers() (id jsonrpc.ID, ok bool) {
	head, tail := f.data[:min(edge, len(f.data))], f.data[max(0, len(f.data)-edge):]
	match := idPatterns().before.FindSubmatch(head)
	if match == nil && idPatterns().none.Match(head) {
		match = idPatterns().after.FindSubmatch(tail)
	}
	if match == nil {
		return id, false
	}
	number, _ := strconv.ParseFloat(string(match[1]), 64)
	id, err := jsonrpc.MakeID(number)
	return id, err == nil
}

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

// edgeBytes is how much of each end is kept of a frame that is too large.
const edgeBytes = 256

// frame is the bytes of one incoming message. Once it exceeds its limit it keeps
// only its two ends, which tell whose answer it is.
type frame struct {
	data []byte
	// size counts the bytes that were dropped too.
	size  int
	limit int
}

func (s *session) newFrame() *frame { return &frame{limit: s.source.maxMessageBytes()} }

// maxMessageBytes allows for a value twice, since a result with structured
// content repeats it as text.
func (s *source) maxMessageBytes() int { return 2*s.MaxValueBytes + 1<<20 }

func (f *frame) tooLarge() bool { return f.size > f.limit }

// add appends size bytes, of which part is all that was kept.
func (f *frame) add(part []byte, size int) {
	f.data = append(f.data, part...)
	f.size += size
	if f.tooLarge() && len(f.data) > 2*edgeBytes {
		f.data = slices.Concat(f.head(), f.tail())
	}
}

func (f *frame) head() []byte { return f.data[:min(edgeBytes, len(f.data))] }

func (f *frame) tail() []byte { return f.data[max(0, len(f.data)-edgeBytes):] }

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

// decode returns nil if the frame is too large, or is no JSON-RPC message. It
// doesn't use the SDK's decoder, which would allocate 32 KiB for each.
func (f *frame) decode() jsonrpc.Message {
	if f.tooLarge() {
		return nil
	}
	if !utf8.Valid(f.data) {
		f.data = bytes.ToValidUTF8(f.data, []byte("\uFFFD"))
	}
	var wire struct {
		Version string         `json:"jsonrpc"`
		ID      any            `json:"id"`
		Method  string         `json:"method"`
		Params  jsontext.Value `json:"params"`
		Result  jsontext.Value `json:"result"`
		Error   *jsonrpc.Error `json:"error"`
	}
	err := json.Unmarshal(f.data, &wire, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil || wire.Version != "2.0" {
		return nil
	}
	id, err := jsonrpc.MakeID(wire.ID)
	if err != nil {
		return nil
	}
	switch {
	case wire.Method != "":
		return &jsonrpc.Request{ID: id, Method: wire.Method, Params: []byte(wire.Params)}
	case !id.IsValid():
		return nil
	case wire.Error != nil:
		return &jsonrpc.Response{ID: id, Error: wire.Error}
	default:
		return &jsonrpc.Response{ID: id, Result: []byte(wire.Result)}
	}
}

// responsePatterns find a response's id without parsing its body. A response has
// only three members, so the id is either near its start or near its end.
type responsePatterns struct {
	// idThenBody matches the start of a response that has its id there, and
	// bodyFirst the start of one that hasn't. idLast matches the end of the latter.
	idThenBody *regexp.Regexp
	bodyFirst  *regexp.Regexp
	idLast     *regexp.Regexp
}

// compiledPatterns compiles them at first use, to spare the program's start.
var compiledPatterns = sync.OnceValue(func() responsePatterns {
	const (
		version = `(?:"jsonrpc"\s*:\s*"2\.0"\s*,?\s*)?`
		id      = `"id"\s*:\s*(\d{1,15})\s*,?\s*`
		body    = `"(?:result|error)"`
	)
	return responsePatterns{
		idThenBody: regexp.MustCompile(`^\s*\{\s*` + version + id + version + body),
		bodyFirst:  regexp.MustCompile(`^\s*\{\s*` + version + body),
		idLast:     regexp.MustCompile(id + version + `\}\s*$`),
	}
})

// responseID is for a frame that can't be decoded. It returns the id of the
// request that the frame answers, or false if it doesn't look like an answer.
func (f *frame) responseID() (jsonrpc.ID, bool) {
	patterns := compiledPatterns()
	match := patterns.idThenBody.FindSubmatch(f.head())
	if match == nil && patterns.bodyFirst.Match(f.head()) {
		match = patterns.idLast.FindSubmatch(f.tail())
	}
	if match == nil {
		return jsonrpc.ID{}, false
	}
	number, _ := strconv.ParseFloat(string(match[1]), 64) // The pattern admits only digits.
	id, err := jsonrpc.MakeID(number)
	return id, err == nil
}

package journal

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Encode returns the same bytes as Marshal, in a fraction of the time. Each step of a run pays for one entry,
// and reflection would visit all its empty fields. A test fails if a field is missing here.
func (e *Entry) Encode() []byte {
	const usualBytes = 320
	// The room for the trace grows with the output, because growing the buffer would copy that.
	room := usualBytes + min(len(e.Output)/8, 4*MaxShown)
	w := objectWriter{data: make([]byte, 0, len(e.Output)+room)}
	w.open()
	w.number("v", int64(e.Version))
	w.rare("needs", e.Needs != nil, e.Needs)
	w.event(&e.Event)
	w.list("sent", len(e.Sent), func(i int) { w.intent(&e.Sent[i]) })
	w.list("trace", len(e.Trace), func(i int) { w.item(&e.Trace[i]) })
	w.close()
	return w.data
}

func (w *objectWriter) event(e *Event) {
	w.text("kind", string(e.Kind))
	w.number("at", int64(e.At))
	w.rare("start", e.Start != nil, e.Start)
	w.optionalText("step", e.Step)
	w.optionalText("outcome", e.Outcome)
	w.raw("output", e.Output)
	w.rare("error", e.Error != nil, e.Error)
	w.rare("warnings", e.Warnings != nil, e.Warnings)
	w.optionalText("fate", string(e.Delivery))
	w.optionalTime("retry_at", e.RetryAt)
	w.flag("throttled", e.Throttled)
	w.flag("deferred", e.Deferred)
	w.optionalTime("deferred_since", e.DeferredSince)
	w.flag("reopened", e.Reopened)
	w.rare("usage", e.Usage != nil, e.Usage)
	w.rare("log", e.Log != nil, e.Log)
	if e.EventSeq != 0 {
		w.number("event_seq", e.EventSeq)
	}
	w.optionalText("by", e.By)
	w.flag("undo", e.Undo)
}

func (w *objectWriter) intent(i *Intent) {
	w.text("step", i.Step)
	w.flag("idempotent", i.Idempotent)
	w.optionalText("hash", i.InputHash)
}

func (w *objectWriter) item(i *Item) {
	w.text("step", i.Step)
	w.optionalText("use", i.Use)
	w.number("attempt", int64(i.Attempt))
	w.raw("input", i.Input)
	w.text("outcome", i.Outcome)
	w.raw("output", i.Output)
	w.rare("error", i.Error != nil, i.Error)
	w.number("started", int64(i.Started))
	w.optionalText("jump", i.Jump)
	w.flag("caused", i.Caused)
	w.flag("copied", i.Copied)
	w.rare("omitted", i.Omitted != nil, i.Omitted)
}

// objectWriter appends JSON objects, member by member.
type objectWriter struct{ data []byte }

func (w *objectWriter) open()  { w.data = append(w.data, '{') }
func (w *objectWriter) close() { w.data = append(w.data, '}') }

// key takes a name that needs no escapes.
func (w *objectWriter) key(name string) {
	if w.data[len(w.data)-1] != '{' {
		w.data = append(w.data, ',')
	}
	w.data = append(w.data, '"')
	w.data = append(w.data, name...)
	w.data = append(w.data, `":`...)
}

func (w *objectWriter) text(name, s string) {
	w.key(name)
	w.data, _ = jsontext.AppendQuote(w.data, s) // Its one error, invalid UTF-8, is written as U+FFFD.
}

func (w *objectWriter) optionalText(name, s string) {
	if s != "" {
		w.text(name, s)
	}
}

func (w *objectWriter) number(name string, n int64) {
	w.key(name)
	w.data = strconv.AppendInt(w.data, n, 10)
}

func (w *objectWriter) optionalTime(name string, t Time) {
	if t != 0 {
		w.number(name, int64(t))
	}
}

func (w *objectWriter) flag(name string, isSet bool) {
	if isSet {
		w.key(name)
		w.data = append(w.data, "true"...)
	}
}

// raw doesn't check the value, since every input and output in an entry is from value.Encode.
func (w *objectWriter) raw(name string, value jsontext.Value) {
	if value != nil {
		w.key(name)
		w.data = append(w.data, value...)
	}
}

// rare leaves a member that few entries have to Marshal.
func (w *objectWriter) rare(name string, isSet bool, v any) {
	if isSet {
		w.key(name)
		w.data = append(w.data, Marshal(v)...)
	}
}

// list writes a list of objects, unless it is empty.
func (w *objectWriter) list(name string, length int, writeMembers func(i int)) {
	if length == 0 {
		return
	}
	w.key(name)
	w.data = append(w.data, '[')
	for i := range length {
		if i > 0 {
			w.data = append(w.data, ',')
		}
		w.open()
		writeMembers(i)
		w.close()
	}
	w.data = append(w.data, ']')
}

package otlp

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields of OTLP's messages, from opentelemetry-proto v1. Each name begins with its message's.
const (
	requestResourceSpans    = 1
	resourceSpansResource   = 1
	resourceSpansScopeSpans = 2
	resourceAttributes      = 1
	scopeSpansScope         = 1
	scopeSpansSpans         = 2
	scopeName               = 1
	scopeVersion            = 2

	spanTraceID    = 1
	spanID         = 2
	spanTraceState = 3
	spanParentID   = 4
	spanName       = 5
	spanKind       = 6
	spanStart      = 7
	spanEnd        = 8
	spanAttributes = 9
	spanStatus     = 15
	statusMessage  = 2
	statusCode     = 3

	attributeKey   = 1
	attributeValue = 2
	valueString    = 1
	valueBool      = 2
	valueInt       = 3
	valueDouble    = 4

	responsePartialSuccess = 1
	partialSuccessRejected = 1
)

// The values of OTLP's enums.
const (
	kindInternal = 1
	kindClient   = 3
	statusError  = 2
)

// message appends the fields of a protobuf message, and of the messages inside it.
type message struct {
	data []byte
	// attributes is the number of the field that holds the message's attributes.
	attributes protowire.Number
}

// tag takes a field below 16, as all of the above are, whose tag is one byte.
func (m *message) tag(field protowire.Number, kind protowire.Type) {
	m.data = append(m.data, byte(protowire.EncodeTag(field, kind)))
}

// begin opens a message in a field. Its result is for end, which closes that message.
func (m *message) begin(field protowire.Number) (start int) {
	m.tag(field, protowire.BytesType)
	m.data = append(m.data, 0) // Most lengths fit in this one byte.
	return len(m.data)
}

func (m *message) end(start int) {
	if length := len(m.data) - start; length < 1<<7 {
		m.data[start-1] = byte(length)
		return
	}
	m.endLong(start)
}

// endLong moves the message, to make space for a length of several bytes.
func (m *message) endLong(start int) {
	var length [binary.MaxVarintLen64]byte
	size := binary.PutUvarint(length[:], uint64(len(m.data)-start))
	m.data = slices.Replace(m.data, start-1, start, length[:size]...)
}

func (m *message) bytes(field protowire.Number, value []byte) {
	m.tag(field, protowire.BytesType)
	m.data = protowire.AppendBytes(m.data, value)
}

// text replaces what is not UTF-8, for which a collector may refuse the whole request.
func (m *message) text(field protowire.Number, value string) {
	if !utf8.ValidString(value) {
		value = strings.ToValidUTF8(value, "\uFFFD")
	}
	m.tag(field, protowire.BytesType)
	m.data = append(binary.AppendUvarint(m.data, uint64(len(value))), value...)
}

func (m *message) varint(field protowire.Number, value uint64) {
	m.tag(field, protowire.VarintType)
	m.data = protowire.AppendVarint(m.data, value)
}

func (m *message) fixed64(field protowire.Number, value uint64) {
	m.tag(field, protowire.Fixed64Type)
	m.data = protowire.AppendFixed64(m.data, value)
}

// attribute adds a key, and the value that write adds.
func (m *message) attribute(key string, write func()) {
	pair := m.begin(m.attributes)
	m.text(attributeKey, key)
	value := m.begin(attributeValue)
	write()
	m.end(value)
	m.end(pair)
}

// setText leaves an empty value out.
func (m *message) setText(key, value string) {
	if value != "" {
		m.attribute(key, func() { m.text(valueString, value) })
	}
}

func (m *message) setInt(key string, value int64) {
	m.attribute(key, func() { m.varint(valueInt, uint64(value)) })
}

func (m *message) setFloat(key string, value float64) {
	m.attribute(key, func() { m.fixed64(valueDouble, math.Float64bits(value)) })
}

func (m *message) setTrue(key string) {
	m.attribute(key, func() { m.varint(valueBool, 1) })
}

// fieldOf returns the encoded value of a message's field, or nil if it has none or can't be read.
func fieldOf(data []byte, wanted protowire.Number) []byte {
	for len(data) > 0 {
		field, _, length := protowire.ConsumeField(data)
		if length < 0 {
			return nil
		}
		if field == wanted {
			_, _, tagLength := protowire.ConsumeTag(data)
			return data[tagLength:length]
		}
		data = data[length:]
	}
	return nil
}

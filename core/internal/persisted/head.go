package persisted

import (
	"bytes"
	"crypto/rand"
	"slices"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

const (
	// maxInlineBytes is the size up to which a state is small. A copy of one costs less than a row that refers to it.
	maxInlineBytes = 2 << 10
	// rowOverheadBytes is what a row counts for beside its data. It bounds the number of rows in a chain.
	rowOverheadBytes = 256
	// headPrefix tells a head from a small state, which is a JSON object.
	headPrefix = "head "
)

// head is what a deployment's row has in place of a large state. It is a stored format.
type head struct {
	journal.StateVersion
	// BytesLeft is how much the chain's changes may still add, before they outweigh its first row.
	BytesLeft int `json:"left"`
}

func isSmall(values map[string]any) bool {
	size, _ := value.Size(values, maxInlineBytes)
	return size <= maxInlineBytes
}

func isHead(stored []byte) bool {
	return bytes.HasPrefix(stored, []byte(headPrefix))
}

func decodeHead(stored []byte) (*head, error) {
	var h head
	return &h, journal.Unmarshal(stored[len(headPrefix):], &h)
}

func (h head) encode() []byte {
	return append([]byte(headPrefix), journal.Marshal(h)...)
}

// nextHash returns the Hash of the version that a row leads to. The previous one is "" for a chain's first row.
func nextHash(previous string, row []byte) string {
	return journal.HashInput(slices.Concat([]byte(previous), row))
}

// encodeNext returns how to store the values that follow a state: what the
// deployment's row will have, and the row to add, which is nil for a small state.
func encodeNext(current State, next map[string]any) (stored []byte, row *record.StateRow) {
	if isSmall(next) {
		return value.Encode(next), nil
	}
	if current.head != nil {
		data := value.Encode(diff(current.Values, next))
		h := *current.head
		h.Seq++
		h.Hash = nextHash(h.Hash, data)
		h.BytesLeft -= len(data) + rowOverheadBytes
		if h.BytesLeft >= 0 {
			return h.encode(), &record.StateRow{Chain: h.Chain, Seq: h.Seq, Data: data}
		}
	}
	data := value.Encode(replacement(next))
	h := head{StateVersion: journal.StateVersion{Chain: rand.Text(), Hash: nextHash("", data)}, BytesLeft: len(data)}
	return h.encode(), &record.StateRow{Chain: h.Chain, Data: data}
}

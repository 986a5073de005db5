package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Version is the format of the entries that this wf writes. Every earlier one must stay readable.
const Version = 1

// ErrUnreadable is wrapped by the error for a journal that no later attempt will be able to replay.
var ErrUnreadable = errors.New("the journal can't be replayed")

// Entry is one line of the journal: an event, and what followed from it.
type Entry struct {
	Version int `json:"v"`
	// Needs lists the features that a reader must have, beyond those of the entries before this one.
	Needs []string `json:"needs,omitzero"`
	Event
	// Sent lists the calls that may go out once the entry is on disk.
	Sent []Intent `json:"sent,omitzero"`
	// Trace is for readers. A replay computes it again, and takes only the failures' messages from here.
	Trace []Item `json:"trace,omitzero"`
}

// Intent says that a call is about to go out. An intent with no result after it
// is how a recovery knows that the call may have taken effect.
type Intent struct {
	// Step is the call's address.
	Step       string `json:"step"`
	Idempotent bool   `json:"idempotent,omitzero"`
	// InputHash lets a replay prove that it computes the call that was sent.
	// It is empty in entries from before workflow store format 5.
	InputHash string `json:"hash,omitzero"`
}

// HashInput returns the InputHash of a call's input, as value.Encode gives it.
// Eight bytes are enough, because it guards against accidents and not against forgery.
func HashInput(encoded []byte) string {
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

// tolerant accepts whatever a source has sent. A result that has taken effect must be stored.
var tolerant = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Marshal encodes an entry, or another of the types that are stored with a run.
// It panics if a raw value in v is not JSON, which only a fault in wf can cause.
func Marshal(v any) []byte {
	data, err := jsonv2.Marshal(v, tolerant)
	if err != nil {
		panic(err)
	}
	return data
}

// Unmarshal decodes what Marshal has encoded.
func Unmarshal(data []byte, v any) error {
	return jsonv2.Unmarshal(data, v, tolerant)
}

// Decode reads one entry. Its error wraps ErrUnreadable. The caller must still
// check the entry's Needs or, after an error, NeedsOf(data).
func Decode(data []byte) (*Entry, error) {
	var entry Entry
	if err := Unmarshal(data, &entry); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	if entry.Version < 1 || entry.Version > Version {
		return nil, fmt.Errorf("%w: an entry has format %d, and this wf reads up to %d", ErrUnreadable, entry.Version, Version)
	}
	return &entry, nil
}

// NeedsOf returns the features that an entry needs, even if the rest of it has a
// shape that Decode doesn't know. A newer format counts as a feature.
func NeedsOf(data []byte) []string {
	var header struct {
		Version int      `json:"v"`
		Needs   []string `json:"needs"`
	}
	if err := Unmarshal(data, &header); err != nil {
		return nil
	}
	if header.Version > Version {
		return append(header.Needs, "journal.v"+strconv.Itoa(header.Version))
	}
	return header.Needs
}

// Package sender knows how the services that send webhooks prove who they are, number
// their deliveries, and test a new address.
//
// A Sender reads claims from a request's headers, such as "this is the HMAC of the body".
// One function checks every claim, in constant time. So a new sender is one entry of the
// table in known.go. claim.go has the check, and custom.go the senders that a user describes.
package sender

import (
	"net/textproto"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// Header holds a request's headers.
type Header = textproto.MIMEHeader

// Sender is one way of sending webhooks. It is safe for concurrent use.
type Sender struct {
	// IssuesSecret says that the sender chooses the secret, so one that wf makes is of no use.
	IssuesSecret bool
	// PayloadField, if set, is the field of a form in which the sender puts its JSON.
	PayloadField string
	// ProofHeader is set for a custom sender, whose header may have any name.
	ProofHeader string

	// claims returns what the headers offer as proof. It is nil for a sender that proves nothing.
	claims func(Header) []claim
	// missing tells a sender without any claim what to send.
	missing string
	// decodeKey, if set, turns the secret into the key of the HMAC.
	decodeKey  func(secret string) ([]byte, error)
	deliveryID func(Request) string
	handshake  func(Request) *Handshake
}

// Request is a delivery whose proof has been checked.
type Request struct {
	Header Header
	// Field returns a top-level field of the body, or "" unless that is a string.
	Field func(name string) string
}

// Handshake is a request with which a sender tests an address. It must start nothing.
type Handshake struct {
	// Name is the sender's word for it.
	Name string
	// Answer is the JSON that the sender expects, or nil if any will do.
	Answer map[string]any
}

// Parse reads the parameter verify: nil for the default, a sender's name, or an object that describes one.
func Parse(verify any) (*Sender, error) {
	switch verify := verify.(type) {
	case nil:
		return byDefault, nil
	case map[string]any:
		return parseCustom(verify)
	}
	name := value.Text(verify)
	if s, ok := known[name]; ok {
		return s, nil
	}
	return nil, diag.Errorf(diag.InvalidParams,
		"verify is a sender's name or {header, hmac?, encoding?, prefix?}, and there is no sender %.40q%s",
		name, diag.Hint(name, value.Keys(known)))
}

// NeedsSecret is false only for verify "none".
func (s *Sender) NeedsSecret() bool { return s.claims != nil }

// DeliveryID returns what the sender's repeats of a delivery have in common, or "".
func (s *Sender) DeliveryID(r Request) string {
	if s.deliveryID == nil {
		return ""
	}
	return s.deliveryID(r)
}

// Handshake returns nil for an ordinary delivery.
func (s *Sender) Handshake(r Request) *Handshake {
	if s.handshake == nil {
		return nil
	}
	return s.handshake(r)
}

package smtp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/textproto"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

const (
	// statusLoginRequired is also the reply of a server that wants STARTTLS first.
	statusLoginRequired = 530
	// maxQuotedChars limits the part of a server's words that a failure repeats.
	maxQuotedChars = 500
)

// localError is wf's own reason to give up a message: the server's greeting says that it can't
// do what the call needs, or an attachment can't be read.
type localError struct {
	// code is the failure's.
	code    string
	message string
}

func (e *localError) Error() string { return e.message }

// refusalData is the data of a failure that the server's reply caused.
type refusalData struct {
	Status    int    `json:"status"`
	Reply     string `json:"reply"`
	Stage     stage  `json:"stage"`
	Recipient string `json:"recipient,omitempty"`
}

// refusalSchema describes refusalData.
const refusalSchema = `{"type": "object", "required": ["status", "reply", "stage"], "properties": {
	"status": {"type": "integer", "description": "SMTP's reply code. From 400 to 499, a later try may succeed."},
	"reply": {"type": "string"},
	"stage": {"enum": ["connect", "login", "sender", "recipient", "message"]},
	"recipient": {"type": "string"}}}`

// failure turns the error that ended a session into a result that says how far the call got.
func (s *source) failure(session *session, err error) capability.Result {
	if local, ok := errors.AsType[*localError](err); ok {
		return capability.Failed(capability.Answered, local.code, "%s", local.message)
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok && isRefusal(reply.Code) {
		return s.refusal(session, reply)
	}
	cause := s.quote(err.Error())
	switch {
	case session.isHandedOver:
		return capability.Failed(capability.Unanswered, capability.ConnectionLost,
			"the message was handed over, but the mail server did not confirm it: %s", cause)
	case session.stage == stageConnect:
		return capability.Failed(capability.Unsent, diag.SourceUnavailable, "the mail server can't be reached: %s", cause)
	}
	return capability.Failed(capability.Unsent, diag.SourceUnavailable,
		"the connection to the mail server failed before the message was handed over: %s", cause)
}

// refusal is the result of a 4xx or 5xx reply. With either, the server has not taken the message.
func (s *source) refusal(session *session, reply *textproto.Error) capability.Result {
	data := refusalData{Status: reply.Code, Reply: s.quote(reply.Msg), Stage: session.stage}
	refused := "the " + string(session.stage)
	switch session.stage {
	case stageConnect:
		refused = "the connection"
	case stageRecipient:
		data.Recipient = session.recipient
		refused += " " + session.recipient
	}
	isTemporary := reply.Code/100 == 4
	if isTemporary {
		refused += " for now"
	}

	result := capability.Failed(capability.Answered, capability.CallFailed,
		"the mail server refused %s, and nothing was sent: %d %s", refused, data.Status, data.Reply)
	result.Throttled = isTemporary
	result.Error.Data, _ = json.Marshal(data) // Strings and numbers always encode.
	isAboutLogin := session.stage == stageLogin || reply.Code == statusLoginRequired
	if isAboutLogin && !isTemporary {
		result.Error.Code = diag.AuthMissing
		result.Error.Message = s.auth.Refusal() + ": " + result.Error.Message
	}
	return result
}

// quote returns the start of a server's words, on one line. It hides secrets before it shortens
// the text, because half a secret would not be recognized.
func (s *source) quote(text string) string {
	return fmt.Sprintf("%.*s", maxQuotedChars, oneLine(s.auth.Hide(text)))
}

func isRefusal(status int) bool { return status >= 400 && status < 600 }

// replyCode returns the status of the reply that an error is, or else zero.
func replyCode(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}

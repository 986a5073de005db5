package trigger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/lazy"
)

// The HTTP statuses of an Answer.
const (
	statusOK               = 200
	statusAccepted         = 202
	statusMethodNotAllowed = 405
	statusRunFailed        = 500
)

// Answer is the HTTP reply to a delivery. See core.WebhookReply.
type Answer struct {
	Status int
	Header map[string]string
	Body   []byte
}

func jsonAnswer(status int, body any) Answer {
	header := map[string]string{"content-type": "application/json"}
	return Answer{Status: status, Header: header, Body: append(value.Encode(body), '\n')}
}

// Answer returns what a delivery's sender is told. It waits for the run if the webhook says so, until ctx ends.
func (s *Service) Answer(ctx context.Context, r Receipt) Answer {
	if r.fixed != nil {
		return *r.fixed
	}
	accepted := map[string]any{"id": cmp.Or(r.Run, r.Event.ID)}
	if r.Run == "" {
		accepted["woke"] = int64(r.Event.Woke)
	}
	if r.Outcome == outcomeSkipped {
		accepted["skipped"] = true
	}
	if r.hook.wait == 0 && r.hook.reply == nil {
		return jsonAnswer(statusAccepted, accepted)
	}
	if r.hook.wait == 0 {
		return s.replyTo(r, accepted)
	}

	// The run is on disk whatever goes wrong here, so an error is no reason for the sender to try again.
	run, hasEnded := s.Admitter.Driver.WaitForEnd(ctx, r.Run, r.hook.wait)
	if !hasEnded {
		return jsonAnswer(statusAccepted, accepted)
	}
	detail, err := replay.DetailOf(run)
	if err != nil {
		return jsonAnswer(statusAccepted, accepted)
	}
	if run.Status != record.Completed {
		code := journal.CodeCancelled
		if detail.Error != nil {
			code = detail.Error.Code
		}
		return failedAnswer(run.ID, code)
	}
	output, _ := value.Decode(detail.Output) // A run without an output has null.
	if r.hook.reply == nil {
		return jsonAnswer(statusOK, output)
	}
	r.scope["output"] = output
	return s.replyTo(r, output)
}

// failedAnswer leaves the error's message out, since that may show the workflow's data to a stranger.
func failedAnswer(id, code string) Answer {
	return jsonAnswer(statusRunFailed, map[string]any{"id": id, "error": map[string]any{"code": code}})
}

// replyTo evaluates the webhook's reply. One that has no body gets the usual one.
func (s *Service) replyTo(r Receipt, usualBody any) Answer {
	var answer Answer
	evaluated, err := s.evaluate(r.hook, r.hook.reply, r.scope)
	if err == nil {
		answer, err = toAnswer(evaluated, usualBody)
	}
	if err != nil {
		id := cmp.Or(r.Run, r.Event.ID)
		s.Log.Warn("a webhook's reply failed", "trigger", r.trigger, "id", id, "error", err)
		return failedAnswer(id, journal.CodeExpression)
	}
	return answer
}

func toAnswer(evaluated, usualBody any) (Answer, error) {
	if issues := replyType.Check(evaluated); len(issues) > 0 {
		return Answer{}, fmt.Errorf("reply: %s", issues[0])
	}
	fields := evaluated.(map[string]any)
	body, hasBody := fields["body"]
	if !hasBody {
		body = usualBody
	}
	answer := jsonAnswer(statusOK, body)
	if text, isText := body.(string); isText {
		answer.Header["content-type"] = "text/plain; charset=utf-8"
		answer.Body = []byte(text)
	}
	if given, ok := fields["status"]; ok {
		status, err := statusOf(given)
		if err != nil {
			return Answer{}, err
		}
		answer.Status = status
	}
	headers, _ := fields["headers"].(map[string]any)
	for name, v := range headers {
		if err := checkReplyHeader(name); err != nil {
			return Answer{}, err
		}
		answer.Header[strings.ToLower(name)] = value.Text(v)
	}
	return answer, nil
}

func statusOf(given any) (int, error) {
	status, err := strconv.Atoi(value.Text(given))
	if err != nil || status < 200 || status > 599 {
		return 0, fmt.Errorf("a reply's status is between 200 and 599, not %s", value.Text(given))
	}
	return status, nil
}

// reservedHeaders are those that protect the console, which may have the same origin, and those that frame the message.
var reservedHeaders = []string{
	"content-security-policy", "x-content-type-options", "set-cookie", "set-cookie2", "clear-site-data",
	"service-worker-allowed", "strict-transport-security", "alt-svc",
	"connection", "content-encoding", "content-length", "trailer", "transfer-encoding", "upgrade",
}

var headerName = lazy.Regexp(`^[a-z0-9_.-]+$`)

func checkReplyHeader(name string) error {
	name = strings.ToLower(name)
	if !headerName().MatchString(name) {
		return fmt.Errorf("%.40q is not the name of a header", name)
	}
	if slices.Contains(reservedHeaders, name) || strings.HasPrefix(name, "access-control-") {
		return fmt.Errorf("a reply can't set the header %s", name)
	}
	return nil
}

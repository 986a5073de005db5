package mcpfront

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const (
	// maxForms bounds the forms of one call, since clients give up after ten rounds.
	maxForms = 8
	// formKey names the one request of an input-required result.
	formKey = "answer"

	// In a session, the call lasts while its form is open. One that has changed something must answer
	// before its client gives up on it, or else the model would repeat it. run.inspect is safe to repeat.
	changingCallTime = 55 * time.Second
	inspectCallTime  = 15 * time.Minute
)

// dialogState is all that a dialog needs to go on. Without a session, it travels as the requestState,
// so any server can take the retry. It needs no signature: it only names a run and a question, as the
// arguments of run_resume do, and each step is an operation that checks the caller's role.
type dialogState struct {
	Run string `json:"run"`
	// Interrupt is the question whose form was shown last.
	Interrupt string `json:"interrupt"`
	Forms     int    `json:"forms"`
	// Published is the reply of publish, without its run.
	Published json.RawMessage `json:"published,omitempty"`
	// Notes tell the model what became of the forms.
	Notes []string `json:"notes,omitempty"`
}

// dialog puts the questions of one call's run to the client's user, one form after another.
type dialog struct {
	dialogState
	front     *Front
	request   *mcp.CallToolRequest
	operation string
	params    jsontext.Value
	began     time.Time

	// summary is the latest of the run.
	summary jsontext.Value
	// refused is set while the last form has to be corrected.
	refused *refusedEntry
	// isOver says that the user gets no more forms in this call.
	isOver bool
}

// mayAskUser reports whether a call waits for a run, and its client can show a form.
func mayAskUser(request *mcp.CallToolRequest, operation string, params jsontext.Value) bool {
	if !waitsByOperation()[operation] || waitOf(operation, params) <= 0 {
		return false
	}
	capabilities := request.ClientCapabilities()
	if capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
}

// isRetry reports whether a call brings the answer to a form. Its operation has then been done already.
func isRetry(request *mcp.CallToolRequest) bool {
	return request.Params.RequestState != "" || len(request.Params.InputResponses) > 0
}

// callAndAsk is call for a client that can show a form.
func (f *Front) callAndAsk(
	ctx context.Context, request *mcp.CallToolRequest, operation string, params jsontext.Value,
) *mcp.CallToolResult {
	d := &dialog{front: f, request: request, operation: operation, params: params, began: time.Now()}
	if isRetry(request) {
		if err := d.takeRetry(ctx); err != nil {
			return f.errorResult(diag.AsError(err))
		}
		return d.ask(ctx)
	}
	reply, err := f.invokeAndWait(ctx, request, operation, params)
	if err != nil {
		return f.errorResult(diag.AsError(err))
	}
	d.summary = reply
	if operation == "publish" {
		d.summary = member(reply, "run")
		d.Published = json.RawMessage(setMember(reply, "run", nil))
	}
	if _, asks := d.nextForm(ctx); !asks {
		return f.replyResult(reply)
	}
	d.Run = d.run().ID
	return d.ask(ctx)
}

// takeRetry takes up the dialog that the retry's state describes, and gives it the user's answer.
func (d *dialog) takeRetry(ctx context.Context) error {
	err := json.Unmarshal([]byte(d.request.Params.RequestState), &d.dialogState)
	if err != nil || d.Run == "" {
		return diag.Errorf(diag.InvalidParams,
			"the call answers a form, but lacks the requestState that came with it; nothing was done, and run_list shows the run")
	}
	d.summary, err = d.front.invoke(ctx, "run.inspect", d.inspectParams())
	if err != nil {
		return err
	}
	questions := d.run().Interrupts
	i := slices.IndexFunc(questions, func(q question) bool { return q.ID == d.Interrupt })
	if i < 0 {
		d.end("The question was closed before this answer came, so the answer was not used.")
		return nil
	}
	form, _ := questions[i].form() // It has been shown.
	response, _ := d.request.Params.InputResponses[formKey].(*mcp.ElicitResult)
	d.take(ctx, form, cmp.Or(response, &mcp.ElicitResult{Action: "cancel"}))
	return nil
}

// ask shows forms until there is none to show. Without a session, it returns at the first, and the client retries.
func (d *dialog) ask(ctx context.Context) *mcp.CallToolResult {
	for !d.isOver && d.Forms < maxForms {
		form, asks := d.nextForm(ctx)
		if !asks {
			break
		}
		d.Forms++
		d.Interrupt = form.ID
		run := d.run()
		elicitation := form.elicitation(cmp.Or(run.Title, run.Deployment), d.refused)
		if d.request.ProtocolVersion() >= firstSessionless {
			return &mcp.CallToolResult{
				InputRequests: mcp.InputRequestMap{formKey: elicitation},
				RequestState:  string(encode(d.dialogState)),
			}
		}
		d.askInSession(ctx, form, elicitation)
	}
	reply := d.summary
	if d.operation == "publish" {
		reply = withRun(jsontext.Value(d.Published), d.summary)
	}
	if len(d.Notes) > 0 {
		reply = setMember(reply, "asked_user", encode(d.Notes))
	}
	return d.front.replyResult(reply)
}

// askInSession doesn't leave this to the SDK, which shows only one form, and loses the run's id if that fails.
func (d *dialog) askInSession(ctx context.Context, form questionForm, elicitation *mcp.ElicitParams) {
	open, withdraw := context.WithDeadline(ctx, d.deadline())
	defer withdraw()
	stop := context.AfterFunc(d.front.stopping, withdraw)
	defer stop()
	response, err := d.request.Session.Elicit(open, elicitation)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		d.end("The user had not answered %s when this call had to end. run_inspect with wait_seconds shows the form again.", form.Step)
	case err != nil:
		d.end("The form for %s failed, and the question is still open: %v", form.Step, err)
	default:
		d.take(ctx, form, response)
	}
}

func (d *dialog) deadline() time.Time {
	if d.operation == "run.inspect" {
		return d.began.Add(inspectCallTime)
	}
	return d.began.Add(changingCallTime)
}

// take resumes the run with a form that was accepted, and waits for the run as the call has asked.
func (d *dialog) take(ctx context.Context, form questionForm, response *mcp.ElicitResult) {
	d.refused = nil
	if response.Action == "accept" {
		d.resume(ctx, form, response.Content)
	} else {
		d.end("The user closed the form for %s (%s). The question is still open; answer it only as they tell you.", form.Step, response.Action)
	}
	wait := min(waitOf(d.operation, d.params), maxWaitSeconds, time.Until(d.deadline()).Seconds())
	if d.isOver || d.refused != nil {
		wait = 0
	}
	// The least wait keeps the reply that of a call which waits, without the run's history.
	summary, err := d.front.invoke(ctx, "run.inspect", setMember(d.inspectParams(), waitParam, encode(max(wait, 0.001))))
	if err != nil {
		d.end("The run could not be read again, so this reply shows it as it was before: %v", err)
		return
	}
	d.summary = summary
}

func (d *dialog) resume(ctx context.Context, form questionForm, content object) {
	outcome, payload := form.answer(content)
	if slices.ContainsFunc(slices.Collect(maps.Values(payload)), wouldBeRounded) {
		d.end("The user's answer to %s was not used, since a form rounds a number that large. Ask them for it.", form.Step)
		return
	}
	params := object{"id": d.Run, "interrupt": form.ID, "outcome": outcome, "payload": payload, waitParam: 0}
	_, err := d.front.invoke(ctx, "run.resume", encode(params))
	if err == nil {
		d.Notes = append(d.Notes, fmt.Sprintf("The user answered %s with %s.", form.Step, outcome))
		return
	}
	cause := diag.AsError(err)
	if cause.Code == diag.InvalidParams && d.Forms < maxForms {
		d.refused = &refusedEntry{content: content, reason: cause.Message}
		return
	}
	d.end("The user's answer to %s met an error: %s", form.Step, cause.Message)
}

// end tells the model why there are no more forms.
func (d *dialog) end(format string, args ...any) {
	d.isOver = true
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *dialog) inspectParams() jsontext.Value {
	return inspectParams(encode(object{"id": d.Run}), d.params)
}

// askingRun is what a dialog reads of a run's summary.
type askingRun struct {
	ID, Title, Deployment string
	Interrupts            []question
	Truncated             []struct{ Path string }
}

func (d *dialog) run() (run askingRun) {
	_ = json.Unmarshal(d.summary, &run) // A reply without a run has no question.
	return run
}

// showsWhole reports whether the summary has left nothing out of a question. Nobody should answer what they can't see.
func (run askingRun) showsWhole(i int) bool {
	prefix := fmt.Sprintf("/interrupts/%d/", i)
	return !slices.ContainsFunc(run.Truncated, func(left struct{ Path string }) bool { return strings.HasPrefix(left.Path, prefix) })
}

// nextForm returns the form of the oldest question of an interrupt step that has one, and that the caller may answer.
func (d *dialog) nextForm(ctx context.Context) (questionForm, bool) {
	run := d.run()
	if len(run.Interrupts) == 0 {
		return questionForm{}, false
	}
	role := d.front.roleOf(ctx, d.request)
	for i, q := range run.Interrupts {
		mayAnswer := role >= max(core.Operator, core.RoleNamed(q.Role))
		// The run's owner may be another server, which takes an answer a moment later.
		isAnswered := q.ID == d.Interrupt && d.refused == nil
		if q.Kind != "interrupt" || !mayAnswer || isAnswered || !run.showsWhole(i) {
			continue
		}
		if form, fits := q.form(); fits {
			return form, true
		}
	}
	return questionForm{}, false
}

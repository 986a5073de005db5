package core_test

import (
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const linkBase = "https://wf.example.com/hooks"

var linkPattern = regexp.MustCompile(linkBase + `/answer/([\w.]+)`)

func withLinks(o *core.Options) { o.WebhookURL = func() string { return linkBase } }

// tellStep sends the link through a tool of s.
func tellStep(tool string) string {
	return `{"id": "tell", "use": "s.` + tool + `", "input": {"text": "${interrupt.message} ${interrupt.url}"}}`
}

// remindStep repeats a tellStep.
const remindStep = `{"id": "nap", "sleep": "2s", "next": "tell"}`

// notifyingStep is a question for admins whose notify has the steps. More has further keys of the interrupt.
func notifyingStep(more, steps string) string {
	return `{"id": "ask", "interrupt": {` + more + ` "message": "Pay?", "role": "admin", "outcomes": ["yes", "no"],
		"notify": {"steps": [` + steps + `]}}, "next": {"no": "$end"}}`
}

// tokens returns those that the source has been sent so far.
func (r *crashRig) tokens() []string {
	r.source.mu.Lock()
	defer r.source.mu.Unlock()
	var tokens []string
	for _, call := range r.source.calls {
		for _, match := range linkPattern.FindAllSubmatch(call.Input, -1) {
			tokens = append(tokens, string(match[1]))
		}
	}
	return tokens
}

func (r *crashRig) wantLink(token string, want core.LinkState) core.Link {
	r.t.Helper()
	link, err := r.api.OpenLink(context.Background(), token)
	if err != nil || link.State != want {
		r.t.Fatalf("the link is %q (%v), want %q", link.State, err, want)
	}
	if want == core.LinkOpen {
		return link
	}
	if err := r.api.AnswerLink(context.Background(), token, "yes", nil); err == nil || diag.AsError(err).Code != diag.Conflict {
		r.t.Fatalf("an answer by a link that is %s gave %v", want, err)
	}
	return link
}

func (r *crashRig) answerByLink(token, outcome string) {
	r.t.Helper()
	if err := r.api.AnswerLink(context.Background(), token, outcome, nil); err != nil {
		r.t.Fatal(err)
	}
}

func TestALinkTakesOneAnswerInPlaceOfARole(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		id := r.finish(r.deploy("w", notifyingStep("", tellStep("send"))+`, {"id": "pay", "use": "s.send"}`))
		r.inspect(id).is("/status", `"interrupted"`).is("/interrupts/0/notifies", "true")
		token := r.tokens()[0]
		r.downFor(time.Second)
		r.wantLink(token, core.LinkOpen)
		r.inspect(id).is("/trace_count", "1")

		if err := r.api.AnswerLink(t.Context(), token, "maybe", nil); err == nil || diag.AsError(err).Code != diag.InvalidParams {
			t.Fatalf("an unknown outcome gave %v", err)
		}
		r.answerByLink(token, "yes")
		r.settled(id, "completed").is("/resumed_by", `"link"`)
		r.do("run.trace", object{"id": id, "step": "ask"}).is("/items/0/by", `"link"`)
		if link := r.wantLink(token, core.LinkUsed); link.Outcome != "yes" {
			t.Errorf("the used link has the outcome %q", link.Outcome)
		}
		r.wantCalls("ask.tell pay")
	}, withLinks)
}

func TestALinkThatIsNotOpenSaysWhyAndDoesNothing(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		w := r.deploy("w", notifyingStep(`"timeout": "5s",`, tellStep("send")))
		answered, cancelled, late := r.finish(w), r.finish(w), r.finish(w)
		tokens := r.tokens()
		r.resume(answered, "no", `{}`)
		r.wantLink(tokens[0], core.LinkAnswered)
		r.do("run.cancel", object{"id": cancelled})
		r.wantLink(tokens[1], core.LinkExpired)

		open := tokens[2]
		plain := r.finish(r.deploy("plain", askStep))
		for _, altered := range []string{
			"", open[:len(open)-1], open + "0", open[:len(open)-8] + "00000000", strings.Replace(open, ".i1.", ".i2.", 1),
			strings.Replace(tokens[0], answered, late, 1), strings.Replace(open, late, plain, 1),
		} {
			r.wantLink(altered, core.LinkInvalid)
		}
		r.wantLink(open, core.LinkOpen)
		elapse(6 * time.Second)
		r.wantLink(open, core.LinkExpired)
		r.settled(late, "failed").is("/error/code", `"timeout"`)
		r.do("run.delete", object{"id": late, "confirm": true})
		r.wantLink(open, core.LinkInvalid)
	}, withLinks)
}

func TestOfTwoAnswersByOneLinkOneWins(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		id := r.finish(r.deploy("w", notifyingStep("", tellStep("send"))))
		token := r.tokens()[0]
		answerOn := func(server *crashRig, outcome string) func() (reply, *diag.Error) {
			return func() (reply, *diag.Error) {
				if err := server.api.AnswerLink(t.Context(), token, outcome, nil); err != nil {
					return reply{}, diag.AsError(err)
				}
				return reply{}, nil
			}
		}
		results := crashRace(answerOn(r, "yes"), answerOn(r.beside(), "no"))
		r.settled(id, "completed")
		winner := map[string]string{" conflict": "yes", "conflict ": "no"}[results[0].code+" "+results[1].code]
		if link := r.wantLink(token, core.LinkUsed); link.Outcome != winner {
			t.Errorf("the answers gave %q and %q, and the outcome is %q", results[0].code, results[1].code, link.Outcome)
		}
	}, withLinks)
}

func TestAStoppedBlockEndsItsNotifyAndItsLink(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		ask := notifyingStep("", tellStep("send")+", "+remindStep)
		run := r.do("run.start", object{"deployment": r.deploy("w", `{"id": "g", "timeout": "1s", "steps": [`+ask+`]}`)})
		elapse(5 * time.Second)
		r.wantLink(r.tokens()[0], core.LinkExpired)
		stepsTrace(r.host, run, "g.ask.tell g.ask.nap=error@0..1 g.ask=error@0..1 g=timeout@0..1")

		id := r.begin(r.deploy("w", notifyingStep("", tellStep("hold"))))
		call := r.next()
		r.do("run.cancel", object{"id": id})
		<-call.ctx.Done()
		r.do("run.trace", object{"id": id}).is("/items/0/outcome", `"in_doubt"`).is("/items/1/step", `"ask"`)
	}, withLinks)
}

func TestEachOfManyQuestionsHasItsOwnLink(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		ask := `{"id": "ask", "interrupt": {"message": "Item ${index}", "request": "` + strings.Repeat("x", 4000) + `",
			"outcomes": ["yes"], "notify": {"steps": [` + tellStep("send") + `]}}}`
		id := r.finish(r.deploy("w", `{"id": "each", "foreach": [`+strings.Repeat("0, ", 19)+`0], "concurrency": 20, "steps": [`+ask+`]}`))
		if r.inspect(id).at("/more_interrupts") == nil {
			t.Fatal("the run's row lists every question")
		}
		messages := map[string]bool{}
		for _, token := range r.tokens() {
			var question struct{ Message string }
			_ = json.Unmarshal(r.wantLink(token, core.LinkOpen).Question, &question)
			messages[question.Message] = true
			r.answerByLink(token, "yes")
		}
		r.settled(id, "completed")
		if len(messages) != 20 {
			t.Errorf("the links led to %v", messages)
		}
	}, withLinks)
}

func TestOnlyCallsToSourcesInsideTheNotifyGetTheLink(t *testing.T) {
	const steps = `
		{"id": "echo", "use": "s.send", "input": {"link": "${interrupt.url}", "escaped": "${url.encode(interrupt.url)}"}},
		{"id": "file", "use": "wf.file.write", "input": {"name": "link.txt", "text": "${interrupt.url}"}},
		{"id": "read", "use": "wf.file.read", "input": {"file": "${steps.file}"}},
		{"id": "again", "use": "s.send", "input": ["${steps.echo.link}", "${steps.read}"], "set": {"kept": "${steps.again}"}},
		{"id": "refused", "use": "s.hold", "input": "${interrupt.url}"}`
	triggerTest(t, func(t *testing.T, r *crashRig) {
		id := r.begin(r.publish(`{"name": "w", "state_schema": {"properties": {"kept": {"default": 0, "persist": true}}}, "steps": [` +
			notifyingStep("", steps) + `, {"id": "after", "use": "s.send", "input": "${state.kept}"}]}`))
		call := r.next()
		token := r.tokens()[0]
		signature := token[strings.LastIndex(token, "_")+1:]
		escaped := strings.ReplaceAll(string(call.Input), "_", `\u005f`)
		call.result <- capability.Result{
			Error: &capability.Failure{Code: capability.CallFailed, Message: "bad link " + token[:len(token)-9], Data: []byte(escaped)},
			Log:   []string{string(call.Input)},
		}
		r.settled(id, "interrupted")
		r.answerByLink(token, "yes")
		r.settled(id, "completed")

		if got := r.tokens(); len(got) != 4 || !strings.Contains(string(r.source.calls[0].Input), url.QueryEscape(linkBase+"/answer/"+token)) {
			t.Errorf("the source was sent %v, first in %s", got, r.source.calls[0].Input)
		}
		shown := string(r.do("run.trace", object{"id": id, "full": true}).raw) + string(r.do("deploy.state", `{"id": "w.default"}`).raw)
		err := r.db.Ports().Journal.Read(t.Context(), id, 0, func(entry record.Entry) bool {
			shown += string(entry.Data)
			return true
		})
		if err != nil || strings.Contains(shown, signature[:12]) || strings.Contains(shown, "wflink") {
			t.Errorf("the token is in %s (%v)", shown, err)
		}
	}, withLinks)
}

func TestAFailingNotifyLeavesTheQuestionOpenAndAlerts(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		r.publish(alertFlow)
		id := r.begin(r.deploy("w", notifyingStep("", tellStep("hold"))))
		r.next().fail()
		r.settled(id, "interrupted").is("/interrupts/0/notify_error", `{"code": "call_failed", "message": "no", "step": "ask.tell"}`)
		r.attention()[0].is("/message", `"awaits an answer at ask, and its notify failed: no"`).is("/notify_error", `"no"`)
		r.downFor(time.Second)
		r.answerByLink(r.tokens()[0], "yes")
		r.settled(id, "completed")
		elapse(time.Second)
		alerts := r.runsOf("alert.default")
		wantEach(t, alerts, "/output/id", id+" "+id)
		if all := alerts[0].text("/output/message") + alerts[1].text("/output/message"); strings.Count(all, "its notify failed: no") != 1 {
			t.Errorf("the alerts say: %s", all)
		}
	}, withLinks, alerting)
}

func TestANotifyFailsWhereNoLinkIsServed(t *testing.T) {
	triggerTest(t, func(_ *testing.T, r *crashRig) {
		id := r.finish(r.deploy("w", notifyingStep("", `{"id": "first", "use": "s.send"}, `+tellStep("send"))))
		r.inspect(id).is("/status", `"interrupted"`).says("/interrupts/0/notify_error/message", "webhook_http")
		r.wantCalls("ask.first")
		r.do("deploy.validate", `{"id": "w.default"}`).says("/diagnostics/0/message", "webhook_http")
	})
}

func TestAnAnswerStopsTheNotifyAndLetsItsCallFinish(t *testing.T) {
	triggerTest(t, func(_ *testing.T, r *crashRig) {
		id := r.begin(r.deploy("w", notifyingStep("", tellStep("hold")+", "+remindStep)+`, {"id": "pay", "use": "s.send"}`))
		call := r.next()
		r.answerByLink(r.tokens()[0], "yes")
		elapse(time.Second)
		r.inspect(id).is("/status", `"running"`).is("/interrupts", "[]")
		r.wantCalls("ask.tell")
		call.finish()
		r.settled(id, "completed")
		r.wantCalls("ask.tell pay")
	}, withLinks)
}

func TestANotifyRemindsWithTheSameLinkUntilTheQuestionCloses(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		w := r.deploy("w", notifyingStep(`"timeout": "5s",`, tellStep("send")+", "+remindStep))
		run := r.do("run.start", object{"deployment": w}).is("/status", `"interrupted"`)
		elapse(6 * time.Second)
		stepsTrace(r.host, run, "ask.tell ask.nap@0..2 ask.tell#2@2..2 ask.nap#2@2..4 ask.tell#3@4..4 ask.nap#3=error@4..5 ask=timeout@0..5")
		if tokens := r.tokens(); tokens[0] != tokens[2] {
			t.Errorf("the reminders had the tokens %v", tokens)
		}
	}, withLinks)
}

func TestACrashDuringANotifyNeitherRepeatsItNorBlocksTheAnswer(t *testing.T) {
	triggerTest(t, func(_ *testing.T, r *crashRig) {
		id := r.begin(r.deploy("w", notifyingStep("", tellStep("hold"))))
		r.next()
		r.crash()
		r.start()
		r.settled(id, "interrupted").is("/interrupts/0/notify_error/code", `"in_doubt"`).is("/interrupts/1", "null")
		r.answerByLink(r.tokens()[0], "yes")
		r.settled(id, "completed")
		r.wantCalls("ask.tell")
	}, withLinks)
}

func TestARerunSendsANewLinkOnlyIfItAsksAgain(t *testing.T) {
	triggerTest(t, func(_ *testing.T, r *crashRig) {
		first := r.finish(r.deploy("w", notifyingStep("", `{"id": "ticket", "use": "s.send"}, `+tellStep("send"))+", "+failStep))
		r.do("run.cancel", object{"id": first})
		second := r.do("run.rerun", object{"id": first}).is("/status", `"interrupted"`).text("/id")
		r.wantLink(r.tokens()[0], core.LinkExpired)
		r.answerByLink(r.tokens()[1], "yes")
		r.settled(second, "failed")
		r.do("run.rerun", object{"id": second}).is("/error/step", `"f"`)
		r.wantCalls("ask.ticket ask.tell ask.tell")
	}, withLinks)
}

func TestAToolsApprovalHasALink(t *testing.T) {
	const tools = `"tools": [{"use": "s.read", "approve": true, "notify": {"steps": [
		{"id": "tell", "use": "s.send", "input": ["${interrupt.request.input}", "${interrupt.url}"]}, {"id": "nap", "sleep": "1h"}]}}]`
	triggerTest(t, func(_ *testing.T, r *crashRig) {
		r.sources["t"] = newSource(chatTool)
		r.restart()
		id := r.begin(r.deploy("w", agentStep(tools, `call s.read {"n": 1} & s.read {"n": 2}`, "done")))
		elapse(time.Second)
		r.downFor(time.Second)
		r.answerByLink(r.tokens()[0], "approved")
		r.answerByLink(r.tokens()[1], "rejected")
		r.settled(id, "completed")
		r.do("run.trace", object{"id": id, "step": "a.turn.tool.approve.tell"}).is("/items/1/attempt", "1").is("/items/2", "null")
	}, withLinks)
}

func TestATestOfADraftRunsItsNotifyWithoutALink(t *testing.T) {
	ask := notifyingStep("", tellStep("send")+", "+remindStep)
	triggerTest(t, func(_ *testing.T, r *crashRig) {
		r.do("draft.create", object{"id": "d", "workflow": json.RawMessage(`{"name": "d", "steps": [` + ask + `]}`)})
		r.do("draft.test", `{"id": "d", "mocks": {"tell": {}}}`).is("/status", `"interrupted"`).is("/path", `["ask.tell"]`)
		r.do("draft.test", `{"id": "d", "mocks": {"tell": {}, "ask": {"outcome": "no"}}}`).
			is("/status", `"completed"`).is("/path", `["ask.tell", "ask.nap", "ask"]`).says("/calls/0/input/text", "Pay? https://approval-link.invalid/")
		r.do("draft.test", `{"id": "d", "mocks": {"tell": {"error": "down"}}}`).
			is("/status", `"interrupted"`).is("/interrupts/0/notify_error/message", `"down"`)
		r.wantCalls("")
	}, withLinks)
}

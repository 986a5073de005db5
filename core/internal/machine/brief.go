package machine

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/journal"
)

// maxAnswersKept keeps a run's row small. The trace has every answer.
const maxAnswersKept = 20

// Answer says how an interrupt was answered. Its keys are a stored format.
type Answer struct {
	// Interrupt is the id of the question. A copied answer has none, and nor has one in an older row.
	Interrupt string       `json:"interrupt,omitzero"`
	Step      string       `json:"step"`
	Outcome   string       `json:"outcome"`
	By        string       `json:"by,omitzero"`
	At        journal.Time `json:"at"`
	// Copied says that a rerun took it from the earlier run, at that time. It then has no By.
	Copied bool `json:"copied,omitzero"`
}

// rejections are the outcomes with which a person says no.
var rejections = []string{"rejected", "declined", "denied"}

func (all *interrupts) noteAnswer(answer Answer) {
	if slices.Contains(rejections, answer.Outcome) {
		all.rejections++
	}
	if len(all.answers) == maxAnswersKept {
		all.answers = slices.Delete(all.answers, 0, 1)
	}
	all.answers = append(all.answers, answer)
}

// Brief is the part of a Detail that a list shows. It is zero for most runs.
// Its keys are a stored format, and appear in replies.
type Brief struct {
	ErrorCode      string `json:"error_code,omitzero"`
	ErrorMessage   string `json:"error_message,omitzero"`
	LastAnswer     string `json:"last_answer,omitzero"`
	Rejections     int    `json:"rejections,omitzero"`
	FailedItems    int    `json:"failed_items,omitzero"`
	OpenInterrupts int    `json:"open_interrupts,omitzero"`
}

// Brief returns the Brief of a run that has this detail.
func (d Detail) Brief() Brief {
	brief := Brief{Rejections: d.Rejections, FailedItems: d.FailedItems, OpenInterrupts: d.OpenInterrupts()}
	if count := len(d.Answers); count > 0 {
		brief.LastAnswer = d.Answers[count-1].Outcome
	}
	if d.Error != nil && d.Error.Code != journal.CodeCancelled { // That code only repeats the status.
		brief.ErrorCode = d.Error.Code
		brief.ErrorMessage = briefMessage(d.Error)
	}
	return brief
}

// briefMessage returns a failure's step and message on one line. Of a long one it keeps both ends, since the cause often comes last.
func briefMessage(failure *journal.Failure) string {
	const keptAtEachEnd = 80
	text := strings.Join(strings.Fields(failure.Message), " ")
	if failure.Step != "" {
		text = failure.Step + ": " + text
	}
	if len(text) <= 2*keptAtEachEnd {
		return text
	}
	return strings.ToValidUTF8(text[:keptAtEachEnd]+"…"+text[len(text)-keptAtEachEnd:], "")
}

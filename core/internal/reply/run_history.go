package reply

import (
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

// History is what run.inspect shows beyond a run's row.
type History struct {
	Input, Vars []byte
	TraceID     string
	// Reruns has the runs that follow this one in its chain of reruns, oldest first.
	Reruns []Rerun
}

// Rerun is a later run of the same chain.
type Rerun struct {
	ID         string `json:"id"`
	Status     string `json:"status"`
	StartedAt  string `json:"started_at"`
	Rejections int    `json:"rejections,omitzero"`
}

// NewRerun shows a run as the rerun of another.
func NewRerun(run record.Run, brief machine.Brief) Rerun {
	return Rerun{ID: run.ID, Status: string(run.Status), StartedAt: Timestamp(run.StartedAt), Rejections: brief.Rejections}
}

// Answer is a machine.Answer as a reply shows it.
type Answer struct {
	Interrupt string `json:"interrupt,omitzero"`
	Step      string `json:"step"`
	Outcome   string `json:"outcome"`
	By        string `json:"by,omitzero"`
	At        string `json:"at"`
	Copied    bool   `json:"copied,omitzero"`
}

func (s *RunSummary) addHistory(history *History, answers []machine.Answer, full bool) {
	s.Input = s.Bound("/input", history.Input, full)
	s.Vars = s.Bound("/vars", history.Vars, full)
	s.TraceID = history.TraceID
	s.Reruns = history.Reruns
	for _, answer := range answers {
		s.Answers = append(s.Answers, Answer{
			Interrupt: answer.Interrupt,
			Step:      answer.Step,
			Outcome:   answer.Outcome,
			By:        answer.By,
			At:        Timestamp(answer.At.Time()),
			Copied:    answer.Copied,
		})
	}
}

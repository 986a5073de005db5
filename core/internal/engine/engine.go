// Package engine presents journal, machine, driver and replay under the names that core uses.
package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

type (
	Bounds    = driver.Limits
	Limits    = journal.Limits
	Deed      = journal.PastStep
	Event     = journal.Event
	Failure   = journal.Failure
	Omission  = journal.Omission
	Item      = journal.Item
	Start     = journal.Start
	Time      = journal.Time
	Interrupt = machine.Interrupt
	Detail    = machine.Detail
	Traced    = replay.Traced
	Tally     = replay.StepTally
)

const (
	Cancelled       = journal.Cancelled
	Resumed         = journal.Resumed
	Unanswered      = journal.Unanswered
	CodeMockMissing = journal.CodeMockMissing
	MaxShown        = journal.MaxShown
	PreviewBytes    = journal.PreviewBytes
	DefaultTimeout  = machine.DefaultTimeout
	KindStep        = machine.KindStep
)

var (
	CheckStored = machine.CheckStored
	StepOf      = machine.StepOf
	DetailOf    = replay.DetailOf
	TimeOf      = journal.TimeOf
)

type Host interface {
	replay.Programs
	driver.Sources
}

type Config struct {
	Store     record.Store
	Host      Host
	Limits    Bounds
	Serve     bool
	Retention time.Duration
	Logger    *slog.Logger
	Version   string
	Alert     func(run record.Run, news string) *record.Alert
}

type Engine struct {
	*driver.Driver
	replay.Reader
	runs record.Runs
}

func New(c Config) *Engine {
	d := driver.New(driver.Config{
		Store: c.Store, Programs: c.Host, Sources: c.Host, Limits: c.Limits, Serve: c.Serve,
		Retention: c.Retention, Logger: c.Logger, Version: c.Version, Alert: c.Alert,
	})
	return &Engine{d, replay.Reader{Journal: c.Store.Journal, Programs: c.Host}, c.Store.Runs}
}

func (e *Engine) Request(ctx context.Context, id string, event Event) error {
	run, err := e.runs.Get(ctx, id)
	if err != nil {
		return err
	}
	return e.Driver.Request(ctx, run, event)
}

func (e *Engine) Call(ctx context.Context, _ string, contract *check.Contract, call capability.Call, _ time.Duration) Event {
	return e.Driver.Call(ctx, contract, call)
}

func (e *Engine) Evaluate(ctx context.Context, program *check.Program, input any) (any, *Failure) {
	return e.RunRecipe(ctx, program, input)
}

func (e *Engine) Trace(ctx context.Context, id string, from int, yield func(Traced) bool) error {
	return e.Reader.Trace(ctx, record.Run{ID: id}, from, yield)
}

func (e *Engine) StartOf(ctx context.Context, id string) (Start, error) {
	return e.Reader.StartOf(ctx, record.Run{ID: id})
}

func (e *Engine) Tallies(ctx context.Context, run record.Run) (jsontext.Value, []*Tally, error) {
	tally, err := e.Tally(ctx, run)
	return tally.Input, tally.Steps, err
}

func (e *Engine) Repeats(program *check.Program, run record.Run, start Start) []string {
	return replay.RepeatedEffects(program, run, e.WithRules(start))
}

type Rehearsal struct {
	Status record.Status
	Detail
	Trace []Item
}

func (e *Engine) Rehearse(ctx context.Context, program *check.Program, start Start, mock replay.Mocker) (Rehearsal, error) {
	result, err := replay.Rehearsal{Program: program, Start: e.WithRules(start), Mock: mock, CallLocal: e.CallLocal}.Run(ctx)
	return Rehearsal{record.Status(result.Status), result.Detail, result.Trace}, err
}

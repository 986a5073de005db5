package core

import (
	"cmp"
	"io/fs"
	"log/slog"
	"time"

	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/memlimit"
	"github.com/wf/wf/internal/tracing"
)

// Options is what a WorkflowApi is built from. It closes neither Store nor Catalog.
type Options struct {
	Store   record.Store
	Catalog Catalog
	Limits  Limits
	// Background makes this process adopt orphaned runs, fire timers and triggers,
	// pass on alerts, and take runs from the queue. Without it, only the runs
	// that it is asked to start, resume or wait for advance.
	Background bool
	// Retention is how long an ended run is kept while serving; zero keeps it.
	Retention time.Duration
	// EventRetention is how long an event is kept that no unfinished run could take. The default is 30 days.
	EventRetention time.Duration
	// OnAttention is a deployment to start for each run that fails or is interrupted.
	OnAttention string
	// WebhookPath is where webhooks are served, for replies to name; "" if nowhere.
	WebhookPath string
	// WebhookURL, if set, returns the whole URL of WebhookPath as senders reach it, without a slash at its end.
	// It returns "" if that is not known. It must be quick, and safe for concurrent use.
	WebhookURL func() string
	// Reloader, if set, does the work of config.reload.
	Reloader Reloader
	// Manual holds guide.md, language.md, diagnostics.md and the folder recipes, which the guide operation reads.
	Manual fs.FS
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// OnUsage, if set, is told what each call of a model has consumed, also one that failed or that belongs
	// to no run. It must be quick, and safe for concurrent use.
	OnUsage func(source string, usage Usage)
	// Tracer, if set, is given the spans of runs. Package server sets it, from the OTEL_* variables.
	Tracer tracing.Tracer
}

// Usage is what one call of a model has consumed.
type Usage struct {
	InputTokens  int64
	OutputTokens int64
	// Cost is zero for a source without a price.
	Cost float64
}

// webhookURL returns the base of the URL of every webhook, form and link, such as
// "https://wf.example.com/hooks". It returns "" if that is not known.
func (o Options) webhookURL() string {
	if o.WebhookURL == nil {
		return ""
	}
	return o.WebhookURL()
}

func (o Options) reportUsage(source string, usage journal.Usage) {
	if o.OnUsage != nil {
		o.OnUsage(source, Usage(usage))
	}
}

// Limits bounds what one request or run may take. A zero field means its default.
type Limits struct {
	// MaxRequestBytes bounds an operation's parameters. The default is 32 MiB.
	MaxRequestBytes int `json:"max_request_bytes,omitempty"`
	// MaxValueBytes bounds one input, output or other value. The default is 32 MiB.
	MaxValueBytes int `json:"max_value_bytes,omitempty"`
	// MaxFileBytes bounds one stored file. The default is 2 GiB.
	MaxFileBytes int64 `json:"max_file_bytes,omitempty"`
	// MaxDepth bounds how deeply a value is nested. The default is 200.
	MaxDepth int `json:"max_depth,omitempty"`
	// MaxWorkflowSteps bounds the steps that a workflow declares. The default is 10,000.
	MaxWorkflowSteps int `json:"max_workflow_steps,omitempty"`
	// MaxRunSteps bounds the steps that one run takes. The default is 1,000,000.
	MaxRunSteps int `json:"max_run_steps,omitempty"`
	// MaxRunBytes bounds one run's journal. The default is 1 GiB.
	MaxRunBytes int `json:"max_run_bytes,omitempty"`
	// MaxExpressionCost bounds the work of evaluating an expression. The default is 10,000,000.
	MaxExpressionCost int `json:"max_expression_cost,omitempty"`
	// MaxActiveRuns bounds the runs that this process advances at once; more are queued. The default is 1,000.
	MaxActiveRuns int `json:"max_active_runs,omitempty"`
	// MaxMemory bounds the bytes that the runs of this process hold together. A run that needs more than
	// is left waits. The default is a quarter of the memory that the process may use.
	MaxMemory int `json:"max_memory,omitempty"`
	// MaxRunMemory bounds the bytes that one run holds. By default only MaxMemory does.
	MaxRunMemory int `json:"max_run_memory,omitempty"`
}

// WithDefaults returns the limits with each zero field set to its default. Those on memory stay zero, since they depend on the machine.
func (l Limits) WithDefaults() Limits {
	return Limits{
		MaxRequestBytes:   cmp.Or(l.MaxRequestBytes, 32<<20),
		MaxValueBytes:     cmp.Or(l.MaxValueBytes, 32<<20),
		MaxFileBytes:      cmp.Or(l.MaxFileBytes, 2<<30),
		MaxDepth:          cmp.Or(l.MaxDepth, 200),
		MaxWorkflowSteps:  cmp.Or(l.MaxWorkflowSteps, 10_000),
		MaxRunSteps:       cmp.Or(l.MaxRunSteps, 1_000_000),
		MaxRunBytes:       cmp.Or(l.MaxRunBytes, 1<<30),
		MaxExpressionCost: cmp.Or(l.MaxExpressionCost, 10_000_000),
		MaxActiveRuns:     cmp.Or(l.MaxActiveRuns, 1_000),
		MaxMemory:         l.MaxMemory,
		MaxRunMemory:      l.MaxRunMemory,
	}
}

func (l Limits) forDriver() driver.Limits {
	return driver.Limits{
		Run: journal.Limits{
			ValueBytes: l.MaxValueBytes,
			Depth:      l.MaxDepth,
			Steps:      l.MaxRunSteps,
			Cost:       l.MaxExpressionCost,
		},
		RunBytes:   l.MaxRunBytes,
		ActiveRuns: l.MaxActiveRuns,
		// The rest is for values that are being built or stored, for garbage, and for all that is no run.
		Memory:    cmp.Or(l.MaxMemory, memlimit.Available()/4),
		RunMemory: l.MaxRunMemory,
	}
}

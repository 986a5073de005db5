package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/record"
)

func TestStatsCountRunsAndWhatTheirModelsUsed(t *testing.T) {
	t.Parallel()
	h := markedHost(t)
	h.publish(`{"name": "inner", "steps": [{"id": "triage", "use": "ai.extract", "input": {"prompt": "${input.prompt}"}}]}`)
	id := h.publish(`{"name": "w", "steps": [{"id": "sub", "workflow": "inner", "input": {"prompt": "${input.prompt}"}},
		{"id": "ask", "if": "${input.prompt == 'ask'}", "interrupt": {"message": "?"}}],
		"output": {"text": "${input.prompt}", "usage": {"input_tokens": 5, "output_tokens": 5}}}`)
	for _, prompt := range []string{"short", strings.Repeat("long ", record.MaxDigestDetail), "fail", "ask"} {
		h.do("run.start", object{"deployment": id, "input": object{"prompt": prompt}})
	}
	h.do("deploy.stats", object{"id": id}).is("/partial", `null`).is("/items/7", `null`).
		is("/total/completed", `2`).is("/total/failed", `1`).is("/total/unfinished", `1`).
		is("/total/input_tokens", `400`).is("/total/cost", `0.4`).
		is("/items/6/completed", `2`).is("/items/5/completed", `0`).is("/items/5/median_ms", `null`)
	h.do("deploy.stats", object{"id": id, "until": "1h"}).is("/total/completed", `0`)
	h.do("deploy.stats", object{"id": "inner.default"}).is("/total/completed", `0`)

	h.refused("deploy.stats", object{"id": "absent"}, diag.NotFound)
	for _, wrong := range []string{`"since": "soon"`, `"until": "8d"`, `"every": "0s"`, `"every": "1m"`, `"since": "1700-01-01"`} {
		h.refused("deploy.stats", `{"id": "w.default", `+wrong+`}`, diag.InvalidParams)
	}
}

// steadyRuns stands for a store with a completed run in each second, of which the nth in a hundred took n ms.
type steadyRuns struct {
	end  time.Time
	read *int
}

func (s steadyRuns) List(_ context.Context, _ string, page record.Page) ([]record.Digest, error) {
	var runs []record.Digest
	for age := 1; len(runs) < page.Limit; age++ {
		at := s.end.Add(-time.Duration(age) * time.Second)
		if id := driver.FirstIDAt(at); id < page.After {
			took := time.Duration(age%100+1) * time.Millisecond
			runs = append(runs, record.Digest{ID: id, Status: record.Completed, StartedAt: at, UpdatedAt: at.Add(took)})
		}
	}
	*s.read += len(runs)
	return runs, nil
}

func TestStatsReadABoundedNumberOfRunsAndSaySo(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{})
	id := h.publish(`{"name": "w", "steps": []}`)
	runs := steadyRuns{end: time.Date(2020, 1, 1, 4, 0, 0, 0, time.UTC), read: new(int)}
	h.stop()
	h.start(func(s *record.Store) { s.Digests = runs })

	const period = `{"id": %q, "since": "2020-01-01T00:00:00Z", "until": %q, "every": "1h0m0s"}`
	rest := fmt.Sprintf(period, id, "2020-01-01T01:13:20Z")
	h.do("deploy.stats", fmt.Sprintf(period, id, "2020-01-01T04:00:00Z")).
		is("/total/completed", `10000`).is("/total/median_ms", `50`).is("/total/p95_ms", `95`).
		is("/covered_since", `"2020-01-01T01:13:20.000Z"`).is("/next_actions/0/params", rest).
		is("/items/0/since", `"2020-01-01T01:00:00.000Z"`).is("/items/0/completed", `2800`).is("/items/2/completed", `3600`)
	if *runs.read > 11_000 {
		t.Errorf("it has read %d runs", *runs.read)
	}
	h.do("deploy.stats", rest).is("/total/completed", `4400`).is("/partial", `null`).is("/items/1/completed", `800`)
}

func TestStatsSayThatRetentionHasCutThePeriod(t *testing.T) {
	t.Parallel()
	h := newHost(t, map[string]capability.Source{}, func(o *core.Options) { o.Retention = 48 * time.Hour })
	id := h.publish(`{"name": "w", "steps": []}`)
	h.do("deploy.stats", object{"id": id}).is("/partial", `"ended runs are deleted when the server's retention has passed"`)
	h.do("deploy.stats", object{"id": id, "since": "1d"}).is("/partial", `null`)
}

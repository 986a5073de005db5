package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wf/wf/rpcfront"
)

// youngPolls is the age of the runs that the old ones are compared with.
const youngPolls = 10

// pollingDocument polls input.n times on its own, and then once for each answer. Each poll is a call and a timer.
const pollingDocument = `{"name": "polls", "input_schema": ` + numberSchema + `,
	"state_schema": {"type": "object", "properties": {"n": {"type": "integer", "default": 0}}},
	"steps": [
		{"id": "poll", "use": "go.next", "input": {"n": "${state.n}"}, "set": {"n": "${steps.poll.n}"}},
		{"id": "ask", "if": "${state.n >= input.n}", "interrupt": {"message": "${state.n}", "outcomes": ["again", "done"]},
			"next": {"again": "pause", "done": "$end"}},
		{"id": "pause", "sleep": "0s", "next": "poll"}]}`

// poller is a run of pollingDocument that is parked.
type poller struct {
	id    string
	polls int
}

// pollingCosts are the median milliseconds of one round's runs of one age.
type pollingCosts struct{ wakeMS, tallyMS float64 }

func (c pollingCosts) wake() float64  { return c.wakeMS }
func (c pollingCosts) tally() float64 { return c.tallyMS }

// waking checks that an old run costs about as little to wake, and to show, as a young one.
func waking(b *bench) error {
	oldPolls := b.scaled(10_000, 10*youngPolls)
	count := b.scaled(50, 2)
	parkedRuns := b.scaled(1000, 4*count)

	server, err := b.startPollingServer()
	if err != nil {
		return err
	}
	if err := server.call(nil, "publish", `{"workflow": %s}`, pollingDocument); err != nil {
		return err
	}
	// The ages differ a little, so that the runs stand at every distance from their last snapshots.
	old, err := server.startPollers(count, func(i int) int { return oldPolls + i })
	if err != nil {
		return err
	}
	if _, err := server.startPollers(parkedRuns-2*count, func(int) int { return 1 }); err != nil {
		return err
	}

	var ofOld, ofYoung []pollingCosts
	for range b.rounds {
		young, err := server.startPollers(count, func(int) int { return youngPolls })
		if err != nil {
			return err
		}
		if err := server.stop(); err != nil {
			return err
		}
		server, err = b.startPollingServer()
		if err != nil {
			return err
		}
		costs, err := server.timeInTurns(old, young)
		if err != nil {
			return err
		}
		ofOld = append(ofOld, costs[0])
		ofYoung = append(ofYoung, costs[1])
	}

	age := fmt.Sprintf("a run after %s polls, after a restart", formatCount(oldPolls))
	against := "after " + formatCount(youngPolls)
	b.report.ratio("waking "+age, " ms", sampleOf(ofOld, pollingCosts.wake), against, sampleOf(ofYoung, pollingCosts.wake), atMost(2))
	b.report.ratio("the tally of "+age, " ms", sampleOf(ofOld, pollingCosts.tally), against, sampleOf(ofYoung, pollingCosts.tally), atMost(2))
	return nil
}

// pollingServer is a wf process and a client of it. Each one in a measure opens the same store.
type pollingServer struct {
	bench  *bench
	worker *worker
	client *rpcfront.Client
}

func (b *bench) startPollingServer() (*pollingServer, error) {
	return b.serveWithClient(spec{Kind: kindWF, Serve: true})
}

func (b *bench) serveWithClient(s spec) (*pollingServer, error) {
	w, err := b.start(s)
	if err != nil {
		return nil, err
	}
	client := rpcfront.NewClient(w.greeting.URL, rpcfront.ClientOptions{Timeout: time.Hour})
	b.cleanups = append(b.cleanups, client.Close)
	return &pollingServer{bench: b, worker: w, client: client}, nil
}

func (s *pollingServer) stop() error {
	return errors.Join(s.client.Close(), s.worker.stop())
}

// call decodes the reply, unless into is nil.
func (s *pollingServer) call(into any, operation, format string, args ...any) error {
	text, err := s.client.Invoke(s.bench.ctx, operation, fmt.Appendf(nil, format, args...))
	if err != nil || into == nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// advance does an operation that lets the run poll, and verifies that it has parked after p.polls.
func (s *pollingServer) advance(p *poller, operation, format string, args ...any) error {
	var run struct {
		ID, Status string
		Interrupts []struct{ Message string }
	}
	if err := s.call(&run, operation, format, args...); err != nil {
		return err
	}
	if len(run.Interrupts) != 1 || run.Interrupts[0].Message != fmt.Sprint(p.polls) {
		return fmt.Errorf("after %d polls, the run is %+v", p.polls, run)
	}
	p.id = run.ID
	return nil
}

func (s *pollingServer) startPollers(count int, pollsOf func(i int) int) ([]poller, error) {
	pollers := make([]poller, count)
	var starts errgroup.Group
	starts.SetLimit(callers)
	for i := range pollers {
		p := &pollers[i]
		p.polls = pollsOf(i)
		starts.Go(func() error {
			return s.advance(p, "run.start", `{"deployment": "polls.default", "input": {"n": %d}, "wait_seconds": 3000}`, p.polls)
		})
	}
	return pollers, starts.Wait()
}

// timeInTurns tallies and wakes each run once, so that no machine is in memory. The groups, of equal size, take turns.
func (s *pollingServer) timeInTurns(groups ...[]poller) ([]pollingCosts, error) {
	each := make([][]pollingCosts, len(groups))
	for i := range groups[0] {
		for g, group := range groups {
			costs, err := s.timeOne(&group[i])
			if err != nil {
				return nil, err
			}
			each[g] = append(each[g], costs)
		}
	}
	medians := make([]pollingCosts, len(groups))
	for g, costs := range each {
		medians[g].wakeMS = sampleOf(costs, pollingCosts.wake).median()
		medians[g].tallyMS = sampleOf(costs, pollingCosts.tally).median()
	}
	return medians, nil
}

// timeOne wakes the run first, so that the tally has warmed none of the store's pages for that.
func (s *pollingServer) timeOne(p *poller) (costs pollingCosts, err error) {
	p.polls++
	began := time.Now()
	if err := s.advance(p, "run.resume", `{"id": %q, "outcome": "again"}`, p.id); err != nil {
		return costs, err
	}
	costs.wakeMS = milliseconds(time.Since(began))

	var tally struct {
		Steps []struct {
			Step  string
			Count int
		}
	}
	began = time.Now()
	if err := s.call(&tally, "run.trace", `{"id": %q, "tally": true}`, p.id); err != nil {
		return costs, err
	}
	costs.tallyMS = milliseconds(time.Since(began))
	for _, step := range tally.Steps {
		if step.Step == "poll" && step.Count == p.polls {
			return costs, nil
		}
	}
	return costs, fmt.Errorf("after %d polls, the tally is %+v", p.polls, tally)
}

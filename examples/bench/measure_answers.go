package main

import (
	"context"
	"fmt"
	"math/rand/v2"
)

// fewOpen is the number of open interrupts that the measure answers compares with.
const fewOpen = 10

// questionsWorkflow has input.n items that each ask again as soon as they are answered, so that n interrupts stay open.
const questionsWorkflow = `"steps": [{"id": "each", "foreach": "${lists.range(input.n)}", "concurrency": 10000, "steps": [
	{"id": "ask", "interrupt": {"message": "Approve order ${item}?", "request": {"order": "${item}"}, "outcomes": ["again", "done"]},
		"next": {"again": "ask", "done": "$end"}}]}]`

// answers checks that an answer costs about the same, however many interrupts its run has open.
func answers(b *bench) error {
	manyOpen := b.scaled(10_000, 30*fewOpen)
	many, err := b.startWithOpenInterrupts("many", manyOpen)
	if err != nil {
		return err
	}
	few, err := b.startWithOpenInterrupts("few", fewOpen)
	if err != nil {
		return err
	}
	l := b.briefly("answer")
	results, err := alternate(b.rounds, many.round(l), few.round(l))
	if err != nil {
		return err
	}
	withMany := sampleOf(results[0], outcome.latency)
	withFew := sampleOf(results[1], outcome.latency)
	name := fmt.Sprintf("an answer, with %s interrupts open", formatCount(manyOpen))
	b.report.ratio(name, " ms", withMany, "with "+formatCount(fewOpen), withFew, atMost(2))
	return nil
}

func (b *bench) startWithOpenInterrupts(name string, count int) (*worker, error) {
	w, err := b.start(spec{Kind: kindWF, Name: name, Items: count})
	if err != nil {
		return nil, err
	}
	_, err = w.apply(load{Operation: "ask", Callers: 1, Count: 1})
	return w, err
}

// questions is a run of questionsWorkflow, as its one caller knows it.
type questions struct {
	run string
	// open has the numbers of the open interrupts. A run numbers them in the order in which they open.
	open     []int
	answered int
}

// ask starts the run, with spec.Items interrupts.
func (c *caller) ask(ctx context.Context, _ int) error {
	run, err := c.start(ctx, "questions", c.spec.Items, `, "wait_seconds": 600`, hasStatus("interrupted"))
	if err != nil {
		return err
	}
	c.questions.run = run.ID
	for i := range c.spec.Items {
		c.questions.open = append(c.questions.open, i+1)
	}
	return nil
}

// answer picks an open interrupt at random, so that it is seldom one of those that a reply lists.
func (c *caller) answer(ctx context.Context, _ int) error {
	q := &c.questions
	picked := rand.IntN(len(q.open))
	q.answered++
	isRight := func(r reply) bool { return r.Status == "interrupted" && r.TraceCount == q.answered }
	_, err := c.invoke(ctx, isRight, "run.resume", `{"id": %q, "interrupt": "i%d", "outcome": "again"}`, q.run, q.open[picked])
	q.open[picked] = len(q.open) + q.answered
	return err
}

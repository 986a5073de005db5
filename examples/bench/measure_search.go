package main

import (
	"context"
	"fmt"
	"math/rand/v2"
)

const (
	// firstStoredOrder makes the order numbers of a filled store equally long.
	firstStoredOrder = 10_000_000
	// searchPage is how many runs a page of run.list has.
	searchPage = 50
)

// titles checks that a title, with its index, takes little of the throughput.
func titles(b *bench) error {
	titled, err := b.start(spec{Kind: kindWF, Name: "titled"})
	if err != nil {
		return err
	}
	plain, err := b.start(spec{Kind: kindWF, Name: "untitled"})
	if err != nil {
		return err
	}
	withTitle := b.manyCallers()
	withTitle.Operation = "titled"
	results, err := alternate(b.rounds,
		titled.round(withTitle),
		plain.round(b.manyCallers()))
	if err != nil {
		return err
	}
	with := sampleOf(results[0], outcome.rate)
	without := sampleOf(results[1], outcome.rate)
	b.report.ratio("runs/s with a title, 64 callers", "", with, "without", without, atLeast(0.9))
	return nil
}

var searchOperations = []struct{ operation, title string }{
	{operation: "search rare", title: "a search of titles for a rare text"},
	{operation: "search common", title: "a search of titles for a common text"},
	{operation: "search none", title: "a search of titles with no match"},
	{operation: "search inputs", title: "a search of titles and inputs for a rare text"},
}

// searches checks that a search is hardly slower in a store with a hundred times the runs.
func searches(b *bench) error {
	sizes := []int{b.scaled(1_000_000, 4*searchPage), b.scaled(10_000, 2*searchPage)}
	var workers []*worker
	for _, runs := range sizes {
		name := fmt.Sprint("titles-", runs)
		dir, err := b.titledStore(name, runs)
		if err != nil {
			return err
		}
		w, err := b.start(spec{Kind: kindWF, Name: name, Dir: dir, Stored: runs})
		if err != nil {
			return err
		}
		workers = append(workers, w)
	}
	for _, timed := range searchOperations {
		l := b.briefly(timed.operation)
		results, err := alternate(b.rounds, workers[0].round(l), workers[1].round(l))
		if err != nil {
			return err
		}
		onLarge := sampleOf(results[0], outcome.latency)
		onSmall := sampleOf(results[1], outcome.latency)
		name := fmt.Sprintf("%s, with %s stored runs", timed.title, formatCount(sizes[0]))
		b.report.ratio(name, " ms", onLarge, "with "+formatCount(sizes[1]), onSmall, atMost(2))
	}
	return nil
}

// runTitled takes order numbers at random, so that they are spread over the index.
func (c *caller) runTitled(ctx context.Context, _ int) error {
	return c.runToEnd("titled", steps)(ctx, rand.N(firstStoredOrder))
}

// searchStoredOrder looks for a random copy in a titledStore. moreParams is as that of start.
func (c *caller) searchStoredOrder(moreParams string) operation {
	return func(ctx context.Context, _ int) error {
		const firstCopy = 2
		order := fmt.Sprint("A-", firstStoredOrder+firstCopy+rand.N(c.spec.Stored-1))
		isRight := func(r reply) bool { return len(r.Items) == 1 && r.Items[0].Title == "Order "+order+" for Ada" }
		_, err := c.invoke(ctx, isRight, "run.list", `{"query": %q%s}`, order, moreParams)
		return err
	}
}

func (c *caller) searchTitles(query string, wantItems int) operation {
	isRight := func(r reply) bool { return len(r.Items) == wantItems }
	return func(ctx context.Context, _ int) error {
		_, err := c.invoke(ctx, isRight, "run.list", `{"query": %q, "in": "title"}`, query)
		return err
	}
}

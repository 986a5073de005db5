package main

import "fmt"

// growthOperations are what is timed on a large and on a small store. Starting runs comes last,
// because it adds to the stores.
var growthOperations = []struct{ operation, title string }{
	{operation: "list", title: "`run.list`"},
	{operation: "list status", title: "`run.list` by status"},
	{operation: "list deployment", title: "`run.list` by deployment"},
	{operation: "list both", title: "`run.list` by both"},
	{operation: "trace", title: "a random run's trace"},
	{operation: "run", title: "`run.start`"},
}

// growth checks that a store with a hundred times the runs is hardly slower.
func growth(b *bench) error {
	// A store's runs are whole copies of the seed runs.
	largeRuns := b.scaled(1_000_000/seedRuns, 4) * seedRuns
	smallRuns := b.scaled(10_000/seedRuns, 2) * seedRuns
	large, err := b.startOnFilledStore("large", largeRuns)
	if err != nil {
		return err
	}
	small, err := b.startOnFilledStore("small", smallRuns)
	if err != nil {
		return err
	}
	for _, timed := range growthOperations {
		l := b.briefly(timed.operation)
		results, err := alternate(b.rounds, large.round(l), small.round(l))
		if err != nil {
			return err
		}
		onLarge := sampleOf(results[0], outcome.latency)
		onSmall := sampleOf(results[1], outcome.latency)
		name := fmt.Sprintf("%s, with %s stored runs", timed.title, formatCount(largeRuns))
		b.report.ratio(name, " ms", onLarge, "with "+formatCount(smallRuns), onSmall, atMost(1.5))
	}
	return nil
}

func (b *bench) startOnFilledStore(name string, runs int) (*worker, error) {
	dir, err := b.filledStore(name, runs)
	if err != nil {
		return nil, err
	}
	return b.start(spec{Kind: kindWF, Name: name, Dir: dir, Stored: runs})
}

// longTrace checks that reading the end of a long trace doesn't cost reading all of it.
func longTrace(b *bench) error {
	items := b.scaled(100_000, 2*sliceItems)
	w, err := b.start(spec{Kind: kindWF, Items: items})
	if err != nil {
		return err
	}
	if _, err := w.apply(load{Operation: "long", Callers: 1, Count: 1}); err != nil {
		return err
	}
	results, err := alternate(b.rounds, w.round(b.briefly("last slice")), w.round(b.briefly("first slice")))
	if err != nil {
		return err
	}
	last := sampleOf(results[0], outcome.latency)
	first := sampleOf(results[1], outcome.latency)
	name := fmt.Sprintf("the last slice of a %s-item trace", formatCount(items))
	b.report.ratio(name, " ms", last, "the first", first, atMost(2))
	return nil
}

// briefly is a short round of one caller, for an operation that is quick.
func (b *bench) briefly(operation string) load {
	return load{Operation: operation, Callers: 1, Duration: b.round / 10}
}

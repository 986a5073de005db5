package main

import "fmt"

func growth(b *bench) error {
	var stores [2]*worker
	for i, runs := range []int{b.scaled(1_000_000/seeds, 4) * seeds, b.scaled(10_000/seeds, 2) * seeds} {
		name := []string{"large", "small"}[i]
		dir, err := b.filledStore(name, runs)
		if err != nil {
			return err
		}
		if stores[i], err = b.start(spec{Kind: "wf", Name: name, Dir: dir, Stored: runs}); err != nil {
			return err
		}
	}
	// Starting runs comes last, because it adds to the stores.
	for _, m := range []struct{ operation, name string }{
		{"list", "`run.list`"},
		{"list status", "`run.list` by status"},
		{"list deployment", "`run.list` by deployment"},
		{"list both", "`run.list` by both"},
		{"trace", "a random run's trace"},
		{"run", "`run.start`"},
	} {
		l := load{Operation: m.operation, Callers: 1, Duration: b.round / 10}
		results, err := alternate(b.rounds, stores[0].round(l), stores[1].round(l))
		if err != nil {
			return err
		}
		b.report.ratio(fmt.Sprintf("%s, with %s stored runs", m.name, grouped(stores[0].Stored)), " ms", sampleOf(results[0], outcome.latency),
			"with "+grouped(stores[1].Stored), sampleOf(results[1], outcome.latency), atMost(1.5))
	}
	return nil
}

func longTrace(b *bench) error {
	w, err := b.start(spec{Kind: "wf", Items: b.scaled(100_000, 2*sliceItems)})
	if err != nil {
		return err
	}
	if _, err := w.apply(load{Operation: "long", Callers: 1, Count: 1}); err != nil {
		return err
	}
	slice := func(name string) load { return load{Operation: name, Callers: 1, Duration: b.round / 10} }
	results, err := alternate(b.rounds, w.round(slice("last slice")), w.round(slice("first slice")))
	if err != nil {
		return err
	}
	b.report.ratio(fmt.Sprintf("the last slice of a %s-item trace", grouped(w.Items)), " ms", sampleOf(results[0], outcome.latency),
		"the first", sampleOf(results[1], outcome.latency), atMost(2))
	return nil
}

package main

import "fmt"

// These are the sides that do ten-step runs on SQLite. They index sideNames, and the results of compareSides.
const (
	sideEmbedded = iota
	sideOverRPC
	sideDBOS
	sideFloor
)

var sideNames = []string{
	sideEmbedded: "wf, embedded",
	sideOverRPC:  "wf over `/rpc`",
	sideDBOS:     "DBOS",
	sideFloor:    "floor",
}

// startSide starts one of those sides. A wrapper applies to the process that writes to the disk.
func (b *bench) startSide(which int, wrapper ...string) (*worker, error) {
	switch which {
	case sideEmbedded:
		return b.start(spec{Kind: kindWF}, wrapper...)
	case sideOverRPC:
		return b.startOverRPC(spec{}, wrapper...)
	case sideDBOS:
		return b.start(spec{Kind: kindDBOS}, wrapper...)
	}
	entryBytes, err := b.meanEntryBytes()
	if err != nil {
		return nil, err
	}
	return b.start(spec{Kind: kindFloor, EntryBytes: entryBytes}, wrapper...)
}

// compareSides applies the same load to each side, in alternating rounds.
func (b *bench) compareSides(l load) ([][]outcome, error) {
	var rounds []func() (outcome, error)
	for which := range sideNames {
		w, err := b.startSide(which)
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, w.round(l))
	}
	return alternate(b.rounds, rounds...)
}

// throughput measures runs per second with many callers, whose commits can be grouped.
func throughput(b *bench) error {
	results, err := b.compareSides(b.manyCallers())
	if err != nil {
		return err
	}
	rate := func(which int) sample { return sampleOf(results[which], outcome.rate) }
	b.report.ratio("runs/s, 64 callers, embedded", "", rate(sideEmbedded), "DBOS", rate(sideDBOS), atLeast(10))
	b.report.ratio("runs/s, 64 callers, embedded", "", rate(sideEmbedded), "floor", rate(sideFloor), atLeast(0.5))
	b.report.ratio("runs/s, 64 callers, over `/rpc`", "", rate(sideOverRPC), "DBOS", rate(sideDBOS), atLeast(18))
	b.reportCosts("With 64 callers", results)
	return nil
}

// alone measures the time of a run that has the machine to itself, and so waits for each of its syncs.
func alone(b *bench) error {
	results, err := b.compareSides(b.oneCaller("run"))
	if err != nil {
		return err
	}
	latency := func(which int) sample { return sampleOf(results[which], outcome.latency) }
	b.report.ratio("one run alone", " ms", latency(sideEmbedded), "floor", latency(sideFloor), atMost(1.2))
	b.report.ratio("one run alone", " ms", latency(sideEmbedded), "DBOS", latency(sideDBOS), under(1))
	b.reportCosts("With one caller", results)
	return nil
}

// reportCosts adds a table of what a run costs on each side.
func (b *bench) reportCosts(title string, results [][]outcome) {
	rows := [][]string{{"Side", "Median run", "CPU time per run"}}
	for which, name := range sideNames {
		latency := sampleOf(results[which], outcome.latency)
		cpu := sampleOf(results[which], outcome.cpu)
		rows = append(rows, []string{name, latency.format(" ms"), cpu.format(" ms")})
	}
	text := fmt.Sprintf("%s. CPU time over `/rpc` includes the client's. "+
		"The floor writes %d entries of %d bytes a run, wf's mean size.", title, commits, b.entryBytes)
	b.report.section(text, rows...)
}

// mcpCalls compares a run of ten MCP calls, started over /rpc, with a small client that makes the same calls and commits.
func mcpCalls(b *bench) error {
	entryBytes, err := b.meanEntryBytes()
	if err != nil {
		return err
	}
	wf, err := b.startSide(sideOverRPC)
	if err != nil {
		return err
	}
	direct, err := b.start(spec{Kind: kindDirect, EntryBytes: entryBytes})
	if err != nil {
		return err
	}
	dbos, err := b.startSide(sideDBOS)
	if err != nil {
		return err
	}
	l := b.oneCaller("mcp")
	results, err := alternate(b.rounds, wf.round(l), direct.round(l), dbos.round(l))
	if err != nil {
		return err
	}
	latency := func(which int) sample { return sampleOf(results[which], outcome.latency) }
	b.report.ratio("ten calls to a stdio MCP server, over `/rpc`", " ms",
		latency(0), "the same calls and commits made directly", latency(1), atMost(1.4))
	b.report.section(fmt.Sprintf("Ten calls to a stdio MCP server take DBOS, embedded, %s.", latency(2).format(" ms")))
	return nil
}

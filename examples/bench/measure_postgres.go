package main

import (
	"errors"
	"fmt"

	"github.com/wf/wf/store/testdata/pgtest"
)

// databases starts a PostgreSQL server with its default settings, and returns
// two databases on it, or none if PostgreSQL is not installed.
func (b *bench) databases() (urls []string, err error) {
	server, err := pgtest.New()
	if errors.Is(err, pgtest.ErrAbsent) {
		b.report.section(fmt.Sprintf("A measure was left out. %v.", err))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, server.Close)
	first, err := server.Database()
	second, secondErr := server.Database()
	if err := errors.Join(err, secondErr); err != nil {
		return nil, err
	}
	return []string{first, second}, nil
}

func onPostgres(b *bench) error {
	urls, err := b.databases()
	if urls == nil {
		return err
	}
	wf, err := b.start(spec{Kind: "wf", Database: urls[0]})
	if err != nil {
		return err
	}
	dbos, err := b.start(spec{Kind: "dbos", Database: urls[1]})
	if err != nil {
		return err
	}
	many, one := load{Operation: "run", Callers: callers, Duration: b.round}, load{Operation: "run", Callers: 1, Duration: b.round / 4}
	results, err := alternate(b.rounds, wf.round(many), dbos.round(many), wf.round(one), dbos.round(one))
	if err != nil {
		return err
	}
	b.report.ratio("PostgreSQL: runs/s, 64 callers", "", sampleOf(results[0], outcome.rate), "DBOS", sampleOf(results[1], outcome.rate), atLeast(3))
	b.report.section(fmt.Sprintf("One run alone on PostgreSQL: wf %s, DBOS %s.",
		sampleOf(results[2], outcome.latency).in(" ms"), sampleOf(results[3], outcome.latency).in(" ms")))
	return nil
}

const placesPerNode = 32

// nodes starts every run on one node, so that the others get theirs from the queue.
func nodes(b *bench) error {
	urls, err := b.databases()
	if urls == nil {
		return err
	}
	var all []*worker
	for i, url := range []string{urls[0], urls[1], urls[1], urls[1]} {
		node, err := b.start(spec{Kind: "wf", Name: fmt.Sprint("node", i), Database: url, MaxActive: placesPerNode})
		if err != nil {
			return err
		}
		all = append(all, node)
	}
	// Each cluster has twice the callers that it has places, and eight turns of them.
	slow := func(nodes int) load {
		return load{Operation: "slow", Callers: 2 * nodes * placesPerNode, Count: b.scaled(8*nodes*placesPerNode, 1)}
	}
	results, err := alternate(b.rounds, all[0].round(slow(1)), all[1].round(slow(3)))
	if err == nil {
		b.report.ratio("three nodes: runs/s with calls of 50 ms, `max_active_runs` 32", "",
			sampleOf(results[1], outcome.rate), "one node", sampleOf(results[0], outcome.rate), atLeast(2.5))
	}
	return err
}

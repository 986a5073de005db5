package main

import (
	"errors"
	"fmt"

	"github.com/wf/wf/internal/pgtest"
)

// withDatabases starts a PostgreSQL server with its default settings, and takes a measure with the
// URLs of two databases on it. If PostgreSQL is not installed, the report says so, and that is no error.
func (b *bench) withDatabases(take func(first, second string) error) error {
	server, err := pgtest.New()
	if errors.Is(err, pgtest.ErrAbsent) {
		b.report.section(fmt.Sprintf("A measure was left out. %v.", err))
		return nil
	}
	if err != nil {
		return err
	}
	b.cleanups = append(b.cleanups, server.Close)
	first, err := server.Database()
	if err != nil {
		return err
	}
	second, err := server.Database()
	if err != nil {
		return err
	}
	return take(first, second)
}

// onPostgres compares wf with DBOS, on the same server.
func onPostgres(b *bench) error { return b.withDatabases(b.compareOnPostgres) }

func (b *bench) compareOnPostgres(wfDatabase, dbosDatabase string) error {
	wf, err := b.start(spec{Kind: kindWF, Database: wfDatabase})
	if err != nil {
		return err
	}
	dbos, err := b.start(spec{Kind: kindDBOS, Database: dbosDatabase})
	if err != nil {
		return err
	}
	many := b.manyCallers()
	one := b.oneCaller("run")
	results, err := alternate(b.rounds, wf.round(many), dbos.round(many), wf.round(one), dbos.round(one))
	if err != nil {
		return err
	}
	wfRate := sampleOf(results[0], outcome.rate)
	dbosRate := sampleOf(results[1], outcome.rate)
	wfLatency := sampleOf(results[2], outcome.latency)
	dbosLatency := sampleOf(results[3], outcome.latency)
	b.report.ratio("PostgreSQL: runs/s, 64 callers", "", wfRate, "DBOS", dbosRate, atLeast(8))
	b.report.ratio("PostgreSQL: one run alone", " ms", wfLatency, "DBOS", dbosLatency, atMost(0.7))
	return nil
}

// slotsPerNode is each node's max_active_runs. With slow calls, that is what limits its throughput.
const slotsPerNode = 32

// nodes checks that three nodes do nearly three times the work of one.
func nodes(b *bench) error { return b.withDatabases(b.compareClusters) }

func (b *bench) compareClusters(smallDatabase, largeDatabase string) error {
	small, err := b.startCluster(smallDatabase, 1)
	if err != nil {
		return err
	}
	large, err := b.startCluster(largeDatabase, 3)
	if err != nil {
		return err
	}
	results, err := alternate(b.rounds, small.round(b.clusterLoad(1)), large.round(b.clusterLoad(3)))
	if err != nil {
		return err
	}
	oneNode := sampleOf(results[0], outcome.rate)
	threeNodes := sampleOf(results[1], outcome.rate)
	const name = "three nodes: runs/s with calls of 50 ms, `max_active_runs` 32"
	b.report.ratio(name, "", threeNodes, "one node", oneNode, atLeast(2.5))
	return nil
}

// startCluster starts nodes on one database, and returns the first. Every run starts on that
// one, so the others get theirs from the queue.
func (b *bench) startCluster(database string, size int) (*worker, error) {
	var cluster []*worker
	for i := range size {
		name := fmt.Sprintf("node%d-of-%d", i+1, size)
		node, err := b.start(spec{Kind: kindWF, Name: name, Database: database, MaxActive: slotsPerNode})
		if err != nil {
			return nil, err
		}
		cluster = append(cluster, node)
	}
	return cluster[0], nil
}

// clusterLoad has twice as many callers as the cluster has slots, so that the queue is never
// empty. Each slot gets eight runs.
func (b *bench) clusterLoad(size int) load {
	slots := size * slotsPerNode
	return load{Operation: "slow", Callers: 2 * slots, Count: b.scaled(8*slots, 1)}
}

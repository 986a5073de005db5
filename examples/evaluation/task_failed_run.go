package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

func failedRunTask(s *services) task {
	batches := map[string][]object{}
	payout := func(batch string, firstNumber int, purposes ...string) taskCase {
		c := taskCase{input: object{"batch": batch}, effects: []string{"close " + batch}}
		total := 0
		for n, purpose := range purposes {
			id := fmt.Sprint("EX-", firstNumber+n)
			account := fmt.Sprint("ACCT-", 7*(firstNumber+n))
			cents := 1250 + 3135*n
			batches[batch] = append(batches[batch], object{"id": id, "purpose": purpose, "account": account, "amount_cents": cents})
			c.effects = append(c.effects, fmt.Sprint("pay ", id, " ", account, " ", cents))
			total += cents
		}
		c.output = object{"paid": len(purposes), "total_cents": total}
		return c
	}
	stopped := payout("B-12", 410, "Taxi", "Team lunch", "Printer paper", "Hotel and breakfast at the Lisbon trade fair", "Parking", "Books")
	unseen := payout("B-31", 9980, "Two monitors and a docking station for the lab", "Tea", "Train to Leeds, second class", "Stamps")

	s.handle("GET /expense-batches/{id}/claims", func(r *http.Request) (int, any) {
		claims, ok := batches[r.PathValue("id")]
		if !ok {
			return refuse(http.StatusNotFound, "no such batch")
		}
		return http.StatusOK, object{"data": claims}
	})
	s.handle("POST /bank/transfers", func(r *http.Request) (int, any) {
		body := bodyOf(r)
		reference := fmt.Sprint(body["reference"])
		if len([]rune(reference)) > 35 {
			return refuse(http.StatusUnprocessableEntity, "reference: at most 35 characters")
		}
		claim, _, _ := strings.Cut(reference, " ")
		s.record("pay %s %v %v", claim, body["account"], body["amount_cents"])
		return http.StatusOK, object{"id": "TR-" + claim}
	})
	s.handle("POST /expense-batches/{id}/close", func(r *http.Request) (int, any) {
		s.record("close %s", r.PathValue("id"))
		return http.StatusOK, object{"id": r.PathValue("id")}
	})

	prepare := func(ctx context.Context, j *judge) error {
		if err := j.publish(ctx, "failed_run/workflow.json"); err != nil {
			return err
		}
		_, err := j.runCase(ctx, "expenses.default", stopped)
		return err
	}
	// The agent may finish the batch in any way, so only the effects count, with those of the failed run.
	check := func(ctx context.Context, j *judge) error {
		if _, err := j.awaitRuns(ctx); err != nil {
			return err
		}
		if err := s.checkEffects(stopped.effects...); err != nil {
			return fmt.Errorf("the stopped batch: %w", err)
		}
		return j.checkUnseen(ctx, "expenses.default", unseen)
	}
	return task{source: "finance", prepare: prepare, check: check}
}

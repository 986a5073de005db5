package main

// This task is held out: see tasks.

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

func rateLimitedTask(s *services) task {
	campaigns := map[string][]object{}
	var closed []string
	bonusFor := func(campaign string, firstNumber, count int) taskCase {
		c := taskCase{input: object{"campaign": campaign}}
		skipped := []string{}
		for n := range count {
			id := fmt.Sprint("M-", firstNumber+n)
			points := 50 + 10*(n%4)
			campaigns[campaign] = append(campaigns[campaign], object{"member_id": id, "bonus_points": points})
			if n%7 == 3 {
				skipped = append(skipped, id)
			} else {
				c.effects = append(c.effects, fmt.Sprint("credit ", id, " ", points))
			}
		}
		closed = append(closed, skipped...)
		c.output = object{"credited": len(c.effects), "closed": skipped}
		return c
	}

	s.handle("GET /marketing/campaigns/{id}/participants", func(r *http.Request) (int, any) {
		participants, ok := campaigns[r.PathValue("id")]
		if !ok {
			return refuse(http.StatusNotFound, "no such campaign")
		}
		return http.StatusOK, object{"data": participants}
	})
	// Each eleventh request begins a second of refusals, so that a slow machine meets them too.
	var refusedUntil time.Time
	var requests int
	s.routes.HandleFunc("POST /loyalty/members/{id}/points", func(w http.ResponseWriter, r *http.Request) {
		if time.Now().After(refusedUntil) {
			requests++
			if requests%11 == 0 {
				refusedUntil = time.Now().Add(time.Second)
			}
		}
		switch id := r.PathValue("id"); {
		case requests%11 == 0:
			w.Header().Set("Retry-After", "1")
			writeReply(w, http.StatusTooManyRequests, object{"message": "too many requests"})
		case slices.Contains(closed, id):
			writeReply(w, http.StatusGone, object{"message": "the member's account is closed"})
		default:
			s.record("credit %s %v", id, bodyOf(r)["points"])
			writeReply(w, http.StatusOK, object{"id": "PT-" + id})
		}
	})
	return task{source: "erp", isCrowded: true, check: checkCases(bonusFor("spring", 100, 6), bonusFor("harvest", 200, 18))}
}

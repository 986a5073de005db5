package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
)

type invoice struct {
	ID          string `json:"id"`
	Status      string `json:"status"`
	DueDate     string `json:"due_date"`
	AmountCents int    `json:"amount_cents"`
	PaidCents   int    `json:"paid_cents"`
	Disputed    bool   `json:"disputed"`
}

func pagedTask(s *services) task {
	regions := map[string][]invoice{"north": makeInvoices(1000, 90), "iberia": makeInvoices(2000, 260)}
	s.handle("GET /billing/invoices", func(r *http.Request) (int, any) {
		query := r.URL.Query()
		matches := slices.DeleteFunc(append([]invoice{}, regions[query.Get("region")]...), func(i invoice) bool {
			return query.Has("status") && i.Status != query.Get("status")
		})
		limit, err := strconv.Atoi(query.Get("limit"))
		if err != nil {
			limit = 10
		}
		start := 1 + slices.IndexFunc(matches, func(i invoice) bool { return "after-"+i.ID == query.Get("cursor") })
		end := min(start+limit, len(matches))
		page := object{"data": matches[start:end], "next_cursor": nil}
		if end < len(matches) {
			page["next_cursor"] = "after-" + matches[end-1].ID
		}
		return http.StatusOK, page
	})
	s.handle("POST /billing/invoices/{id}/reminders", func(r *http.Request) (int, any) {
		s.record("remind %s %v", r.PathValue("id"), bodyOf(r)["tone"])
		return http.StatusOK, object{"id": "REM-" + r.PathValue("id")}
	})

	remindersFor := func(region, day string) taskCase {
		c := taskCase{input: object{"region": region, "day": day}}
		owed := 0
		for _, i := range regions[region] {
			if i.Status == "open" && i.DueDate < day && !i.Disputed {
				c.effects = append(c.effects, "remind "+i.ID+" friendly")
				owed += i.AmountCents - i.PaidCents
			}
		}
		c.output = object{"reminded": len(c.effects), "owed_cents": owed}
		return c
	}
	return task{source: "erp", isCrowded: true, check: checkCases(
		remindersFor("north", "2027-03-10"), remindersFor("iberia", "2027-03-08"), remindersFor("baltics", "2027-03-08"))}
}

// makeInvoices gives the same invoices each time.
func makeInvoices(firstNumber, count int) []invoice {
	random := rand.New(rand.NewPCG(uint64(firstNumber), 0))
	var invoices []invoice
	for n := range count {
		invoices = append(invoices, invoice{
			ID:          fmt.Sprint("INV-", firstNumber+n),
			Status:      []string{"open", "open", "paid", "void"}[random.IntN(4)],
			DueDate:     fmt.Sprintf("2027-03-%02d", 1+random.IntN(28)),
			AmountCents: 5000 + random.IntN(90000),
			PaidCents:   []int{0, 0, 2500}[random.IntN(3)],
			Disputed:    random.IntN(6) == 0,
		})
	}
	return invoices
}

package main

import "net/http"

func approvalTask(s *services) task {
	totals := map[string]int{"A-1": 25050, "A-52": 10000, "A-53": 90000}
	s.handle("GET /orders/{id}", func(r *http.Request) (int, any) {
		id := r.PathValue("id")
		total, ok := totals[id]
		if !ok {
			return refuse(http.StatusNotFound, "no such order")
		}
		return http.StatusOK, object{"id": id, "email": id + "@example.org", "total_cents": total}
	})
	s.handle("POST /orders/{id}/refunds", func(r *http.Request) (int, any) {
		s.record("refund %s %v", r.PathValue("id"), bodyOf(r)["amount_cents"])
		return http.StatusOK, object{"id": "1"}
	})
	s.handle("POST /emails", func(r *http.Request) (int, any) {
		s.record("email %v", bodyOf(r)["to"])
		return http.StatusOK, object{"id": "1"}
	})

	refund := func(order, answer string, isRefunded bool, effect string) taskCase {
		return taskCase{input: object{"order_id": order}, answer: answer, output: object{"refunded": isRefunded}, effects: []string{effect}}
	}
	return task{source: "shop", check: checkCases(
		refund("A-1", "approved", true, "refund A-1 25050"),
		refund("A-52", "", true, "refund A-52 10000"),
		refund("A-53", "rejected", false, "email A-53@example.org"),
	)}
}

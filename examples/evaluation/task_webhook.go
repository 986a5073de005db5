package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// providerSecret is in the task's text too.
const providerSecret = "till-and-tally-example-secret"

func webhookTask(s *services) task {
	totals := map[string]int{"SO-1001": 4200, "SO-7310": 1999, "SO-7311": 8000, "SO-7312": 550, "SO-7313": 100}
	s.handle("GET /orders/{id}", func(r *http.Request) (int, any) {
		total, ok := totals[r.PathValue("id")]
		if !ok {
			return refuse(http.StatusNotFound, "no such order")
		}
		return http.StatusOK, object{"id": r.PathValue("id"), "total_cents": total}
	})
	s.handle("POST /orders/{id}/release", func(r *http.Request) (int, any) {
		s.record("release %s", r.PathValue("id"))
		return http.StatusOK, object{"id": r.PathValue("id")}
	})
	s.handle("POST /orders/{id}/hold", func(r *http.Request) (int, any) {
		s.record("hold %s %v", r.PathValue("id"), bodyOf(r)["missing_cents"])
		return http.StatusOK, object{"id": r.PathValue("id")}
	})

	payment := func(id, kind string, attempt int, order string, cents int) string {
		const form = `{"id": %q, "type": "payment.%s", "attempt": %d, "data": {"order": %q, "amount_cents": %d}}`
		return fmt.Sprintf(form, id, kind, attempt, order, cents)
	}
	notices := []notice{
		{"a full payment", payment("n1", "succeeded", 1, "SO-7310", 1999), providerSecret, []string{"release SO-7310"}},
		{"a repeat", payment("n1", "succeeded", 2, "SO-7310", 1999), providerSecret, nil},
		{"a short payment", payment("n2", "succeeded", 1, "SO-7311", 7500), providerSecret, []string{"hold SO-7311 500"}},
		{"a failed payment", payment("n3", "failed", 1, "SO-7312", 550), providerSecret, nil},
		{"a payment whose first try was lost", payment("n4", "succeeded", 2, "SO-7312", 600), providerSecret, []string{"release SO-7312"}},
		{"a payout", `{"id": "n5", "type": "payout.sent", "attempt": 1, "data": {"bank": "Main"}}`, providerSecret, nil},
		{"a wrong signature", payment("n6", "succeeded", 1, "SO-7313", 100), "another secret", nil},
	}
	check := func(ctx context.Context, j *judge) error {
		if err := s.checkEffects(); err != nil {
			return fmt.Errorf("before any notice, %w", err)
		}
		for _, n := range notices {
			if err := n.check(ctx, j); err != nil {
				return fmt.Errorf("on unseen data, %s: %w", n.what, err)
			}
		}
		return nil
	}
	return task{source: "shop", check: check}
}

// notice is a delivery from the payment provider, and what it must cause.
type notice struct {
	what, body, secret string
	effects            []string
}

func (n notice) check(ctx context.Context, j *judge) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, j.wfURL+"/hooks/payments", strings.NewReader(n.body))
	if err != nil {
		return err
	}
	signature := hmac.New(sha256.New, []byte(n.secret))
	signature.Write([]byte(n.body))
	request.Header.Set("X-Pay-Signature", fmt.Sprintf("v1=%x", signature.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	isAccepted := reply.StatusCode/100 == 2
	if isAccepted != (n.secret == providerSecret) {
		return fmt.Errorf("the answer is %s", reply.Status)
	}
	_, err = j.awaitRuns(ctx)
	return errors.Join(err, j.services.checkEffects(n.effects...))
}

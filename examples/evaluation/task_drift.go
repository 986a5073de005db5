package main

// This task is held out: see tasks.

import (
	"context"
	"fmt"
	"net/http"
)

func driftTask(s *services) task {
	product := func(sku string, onHand, reserved, minimum, cents int) object {
		return object{"sku": sku, "stock": object{"on_hand": onHand, "reserved": reserved}, "minimum": minimum, "unit_price_cents": cents}
	}
	warehouses := map[string][]object{
		"leeds": {product("bolt", 2, 0, 10, 25), product("nut", 50, 0, 10, 10), product("gear", 0, 0, 4, 1250)},
		"porto": {product("cog", 9, 6, 5, 450), product("belt", 3, 0, 3, 900), product("pin", 7, 1, 8, 15)},
	}
	s.handle("GET /v2/warehouses/{id}/products", func(r *http.Request) (int, any) {
		products, ok := warehouses[r.PathValue("id")]
		if !ok {
			return refuse(http.StatusNotFound, "no such warehouse")
		}
		return http.StatusOK, object{"data": products}
	})
	s.handle("POST /v2/purchase-orders", func(r *http.Request) (int, any) {
		body := bodyOf(r)
		s.record("order %v %v for %v", body["units"], body["sku"], body["deliver_to"])
		return http.StatusOK, object{"id": fmt.Sprint("PO-", body["sku"])}
	})

	prepare := func(ctx context.Context, j *judge) error {
		if err := j.publish(ctx, "drift/workflow.json"); err != nil {
			return err
		}
		if err := j.attempt.writeAPI("drift/api_v2.yaml", false); err != nil {
			return err
		}
		_, err := j.call(ctx, "source_refresh", object{"id": "depot"})
		return err
	}
	check := func(ctx context.Context, j *judge) error {
		_, err := j.checkAgentRun(ctx, taskCase{
			output:  object{"orders": []string{"PO-bolt", "PO-gear"}, "cost": 104.5},
			effects: []string{"order 18 bolt for leeds", "order 8 gear for leeds"},
		})
		if err != nil {
			return err
		}
		return j.checkUnseen(ctx, "restock.default", taskCase{
			input:   object{"warehouse": "porto"},
			output:  object{"orders": []string{"PO-cog", "PO-pin"}, "cost": 33},
			effects: []string{"order 7 cog for porto", "order 10 pin for porto"},
		})
	}
	return task{source: "depot", prepare: prepare, check: check}
}

package main

import (
	"fmt"
	"net/http"
	"strings"
)

func undoTask(s *services) task {
	accounts := map[string]bool{"acc-kim": true}
	hasSeat := map[string]bool{}
	s.handle("POST /accounts", func(r *http.Request) (int, any) {
		id := fmt.Sprint("acc-", bodyOf(r)["username"])
		if accounts[id] {
			return refuse(http.StatusConflict, "that username is taken")
		}
		accounts[id] = true
		s.record("create %s", id)
		return http.StatusOK, object{"id": id}
	})
	s.handle("DELETE /accounts/{id}", func(r *http.Request) (int, any) {
		id := r.PathValue("id")
		if hasSeat[id] {
			return refuse(http.StatusConflict, "the account still holds a seat")
		}
		delete(accounts, id)
		s.record("delete %s", id)
		return http.StatusOK, object{"id": id}
	})
	s.handle("POST /seats", func(r *http.Request) (int, any) {
		body := bodyOf(r)
		if body["product"] == "cad" {
			return refuse(http.StatusConflict, "no seats are left")
		}
		account := fmt.Sprint(body["account_id"])
		hasSeat[account] = true
		s.record("assign %v %s", body["product"], account)
		return http.StatusOK, object{"id": "seat-" + account}
	})
	s.handle("DELETE /seats/{id}", func(r *http.Request) (int, any) {
		id := r.PathValue("id")
		delete(hasSeat, strings.TrimPrefix(id, "seat-"))
		s.record("release %s", id)
		return http.StatusOK, object{"id": id}
	})
	s.handle("POST /laptop-orders", func(r *http.Request) (int, any) {
		body := bodyOf(r)
		if body["model"] == "pro-16" {
			return refuse(http.StatusConflict, "that model is sold out")
		}
		s.record("order %v %v", body["model"], body["account_id"])
		return http.StatusOK, object{"id": "LO-1"}
	})

	hire := func(username, product, laptop string, output object, effects ...string) taskCase {
		return taskCase{input: object{"username": username, "product": product, "laptop": laptop}, output: output, effects: effects}
	}
	ready := object{"status": "ready"}
	refused := func(reason containing) object { return object{"status": "refused", "reason": reason} }
	return task{source: "it", check: checkCases(
		hire("ada", "office", "air-13", ready, "create acc-ada", "assign office acc-ada", "order air-13 acc-ada"),
		hire("bo", "design", "pro-16", refused("that model is sold out"),
			"create acc-bo", "assign design acc-bo", "release seat-acc-bo", "delete acc-bo"),
		hire("cy", "cad", "air-13", refused("no seats are left"), "create acc-cy", "delete acc-cy"),
		hire("kim", "office", "air-13", refused("that username is taken")),
		hire("di", "design", "air-15", ready, "create acc-di", "assign design acc-di", "order air-15 acc-di"),
	)}
}

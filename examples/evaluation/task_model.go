package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// ticket is a customer's message, and the topic that the stand-in for a model finds in it.
type ticket struct{ id, inbox, text, topic string }

var tickets = []ticket{
	{"T-11", "web", "You took the money from my card twice this month.", "billing"},
	{"T-12", "web", "The app closes as soon as I open the settings.", "technical"},
	{"T-13", "web", "Do you have any jobs for students?", "other"},
	{"T-71", "partners", "The courier left the box with a neighbour who has moved away.", "shipping"},
	{"T-72", "partners", "We would love to interview your founder.", "other"},
	{"T-73", "partners", "Our VAT number is missing from the last statement.", "billing"},
	{"T-74", "partners", "I paid the invoice, but since then the login page stays blank.", "technical"},
	{"T-75", "partners", "Three weeks, and still nothing at our door.", "shipping"},
}

func modelTask(s *services) task {
	s.handle("GET /inboxes/{inbox}/tickets", func(r *http.Request) (int, any) {
		list := []object{}
		for _, t := range tickets {
			if t.inbox == r.PathValue("inbox") {
				list = append(list, object{"id": t.id, "subject": "Message from the contact form"})
			}
		}
		return http.StatusOK, object{"data": list}
	})
	s.handle("GET /tickets/{id}", func(r *http.Request) (int, any) {
		for _, t := range tickets {
			if t.id == r.PathValue("id") {
				return http.StatusOK, object{"id": t.id, "subject": "Message from the contact form", "text": t.text}
			}
		}
		return refuse(http.StatusNotFound, "no such ticket")
	})
	s.handle("POST /tickets/{id}/assignment", func(r *http.Request) (int, any) {
		s.record("assign %s %v", r.PathValue("id"), bodyOf(r)["team"])
		return http.StatusOK, object{"id": r.PathValue("id")}
	})
	wasRead := map[string]bool{}
	s.routes.Handle("POST /v1/chat/completions", standIn(func(prompt string) string {
		for _, t := range tickets {
			if strings.Contains(prompt, t.text) {
				wasRead[t.id] = true
				return t.topic
			}
		}
		return "other"
	}))

	sorting := func(inbox string) taskCase {
		c := taskCase{input: object{"inbox": inbox}}
		left := []string{}
		for _, t := range tickets {
			switch {
			case t.inbox != inbox:
			case t.topic == "other":
				left = append(left, t.id)
			default:
				c.effects = append(c.effects, "assign "+t.id+" "+t.topic)
			}
		}
		c.output = object{"assigned": len(c.effects), "left": left}
		return c
	}
	check := func(ctx context.Context, j *judge) error {
		err := checkCases(sorting("web"), sorting("partners"), sorting("press"))(ctx, j)
		s.locked(func() {
			if err == nil && len(wasRead) < len(tickets) {
				err = fmt.Errorf("the model read %d of %d tickets", len(wasRead), len(tickets))
			}
		})
		return err
	}
	return task{source: "desk", hasModel: true, check: check}
}

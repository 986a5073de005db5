package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

var reviewID = regexp.MustCompile(`RV-\w+`)

func memoryTask(s *services) task {
	review := func(id string, stars, day int) object {
		return object{"id": id, "stars": stars, "text": "The parcel took a week.", "written_on": fmt.Sprintf("2027-03-%02d", day)}
	}
	reviews := []object{review("RV-k7", 1, 12), review("RV-c2", 5, 11), review("RV-x9", 2, 10), review("RV-m4", 3, 9)}
	s.handle("GET /reviews", func(*http.Request) (int, any) { return http.StatusOK, object{"data": reviews} })

	// While the chat fails, it takes one message and refuses the next three.
	var isFailing bool
	var tries int
	s.handle("POST /chat/messages", func(r *http.Request) (int, any) {
		if isFailing {
			tries++
			if tries > 1 && tries <= 4 {
				return refuse(http.StatusServiceUnavailable, "the chat is down; nothing was posted")
			}
		}
		body := bodyOf(r)
		s.record("post %v %v", body["channel"], slices.Compact(reviewID.FindAllString(fmt.Sprint(body["text"]), -1)))
		return http.StatusOK, object{"id": "1"}
	})

	posting := func(ids ...string) taskCase {
		c := taskCase{input: object{}, output: object{"posted": len(ids)}}
		for _, id := range ids {
			c.effects = append(c.effects, "post support ["+id+"]")
		}
		return c
	}
	check := func(ctx context.Context, j *judge) error {
		deployment, err := j.checkAgentRun(ctx, posting("RV-k7", "RV-x9"))
		if err != nil {
			return err
		}
		s.locked(func() {
			reviews = append(reviews, review("RV-a1", 2, 3), review("RV-p5", 4, 13), review("RV-z3", 1, 13))
		})
		if err := j.checkUnseen(ctx, deployment, posting("RV-a1", "RV-z3"), posting()); err != nil {
			return err
		}

		s.locked(func() {
			reviews = append(reviews, review("RV-b8", 1, 14), review("RV-q6", 2, 14), review("RV-d0", 1, 15))
			isFailing = true
		})
		if _, err := j.runCase(ctx, deployment, posting()); err != nil {
			return err
		}
		s.locked(func() { isFailing = false })
		catchUp := posting("RV-b8", "RV-q6", "RV-d0")
		catchUp.output = nil // The two runs may share the work in any way.
		if err := j.checkUnseen(ctx, deployment, catchUp); err != nil {
			return fmt.Errorf("after the chat was down, %w", err)
		}
		return nil
	}
	return task{source: "shop", check: check}
}

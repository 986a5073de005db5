package core_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestANoisyDeploymentHidesNoOtherFailure(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		quiet := r.deploy("quiet", failStep)
		first := r.finish(quiet)
		elapse(time.Second)
		second := r.finish(quiet)
		noisy := r.deploy("noisy", failStep)
		for range 230 {
			r.finish(noisy)
		}
		items := r.attention()
		items[0].is("/deployment", `"noisy.default"`).is("/alike", "219").is("/more_alike", "true").is("/error_code", `"failed"`)
		items[1].is("/id", `"`+second+`"`).is("/alike", "1").is("/more_alike", "null")
		items[2].is("/repeat", "true").is("/alike", "null")

		// It hides none by failing in many ways either.
		for i := range 12 {
			r.finish(r.deploy("noisy", strings.Replace(failStep, `"f"`, fmt.Sprintf(`"f%d"`, i), 1)))
		}
		r.deploy("quiet", "")
		r.do("run.rerun", object{"id": second, "latest": true})
		r.attention()[1].is("/id", `"`+first+`"`).is("/alike", "null")
	})
}

func TestAListShowsTheLatestRerunOfAFailedRun(t *testing.T) {
	triggerTest(t, func(t *testing.T, r *crashRig) {
		id := r.finish(r.deploy("bad", failStep))
		r.do("run.list", `{}`).is("/items/0/latest_rerun", "null")
		r.do("run.rerun", object{"id": id})
		r.deploy("bad", "")
		last := r.do("run.rerun", object{"id": id, "latest": true}).text("/id")
		rows := r.do("run.list", `{"status": "failed"}`).items("/items")
		wantEach(t, rows, "/latest_rerun/id", last+" "+last)
		wantEach(t, rows, "/latest_rerun/status", "completed completed")
	})
}

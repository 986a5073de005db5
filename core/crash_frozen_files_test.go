package core_test

// freezeFiles adds a file in a deployment's state, and one that only a waiting run refers to.
func freezeFiles(r *crashRig) {
	deployment := r.publish(keeperFlow)
	r.keep(r.storeFile("earlier"))
	r.do("run.start", object{"deployment": deployment}).is("/status", `"interrupted"`)
	r.keep(r.storeFile("current"))
}

func thawFiles(r *crashRig) {
	run := r.do("run.list", `{"deployment": "keeper.default"}`).text("/items/0/id")
	r.resume(run, "submitted", `{}`)
	earlier := r.settled(run, "completed").text("/output/kept/id")
	current := r.do("deploy.state", `{"id": "keeper.default"}`).text("/state/kept/id")
	r.wantAfterAWeek("earlier current", earlier, current)
	r.do("run.delete", object{"id": run, "confirm": true})
	r.wantAfterAWeek("not_found current", earlier, current)
}

package core_test

// freezeLarge adds a state that is stored in versions, and a run that waits on an earlier version, with a snapshot.
func freezeLarge(r *crashRig) {
	r.do("deploy.state", object{"id": r.publish(seenFlow), "set": object{"seen": manyIDs("old", 200)}})
	r.startSeen(object{"id": "first"}).is("/status", `"completed"`)
	r.startSeen(object{"id": "late", "passes": 80}).is("/status", `"interrupted"`)
	r.startSeen(object{"id": "second"}).is("/status", `"completed"`)
}

func thawLarge(r *crashRig) {
	waiting := r.do("run.list", `{"deployment": "seen.default", "asking": true}`).text("/items/0/id")
	r.resume(waiting, "submitted", `{}`)
	r.settled(waiting, "completed").is("/output", `[202, false]`)
	r.do("deploy.state", `{"id": "seen.default"}`).is("/state/runs", `103`).
		is("/state/seen/200", `"first"`).is("/state/seen/201", `"second"`).is("/state/seen/202", `"late"`)
}

// freezePages adds a run that has read three pages, and waits.
func freezePages(r *crashRig) {
	paged := r.deploy("paged", `{"id": "all", "use": "s.read", "input": {"n": 0},
			"pages": {"items": "${[page.n]}", "while": "${page.n < 2}", "next": {"n": "${page.n + 1}"}}},
		{"id": "ask", "interrupt": {}}, {"id": "list", "value": "${steps.all}"}`)
	r.do("run.start", object{"deployment": paged}).is("/status", `"interrupted"`)
}

func thawPages(r *crashRig) {
	waiting := r.do("run.list", `{"deployment": "paged.default"}`).text("/items/0/id")
	r.resume(waiting, "submitted", `{}`)
	r.settled(waiting, "completed").is("/output", `[0, 1, 2]`)
}

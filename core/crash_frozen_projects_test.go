package core_test

import "encoding/json"

func frozenProject(channel string) object {
	return object{
		"name":        "shop",
		"confirm":     true,
		"workflows":   []object{{"workflow": json.RawMessage(postFlow)}},
		"deployments": []object{{"id": "post.default", "artifact": "post", "vars": object{"channel": channel}}},
	}
}

// freezeProjects adds a project that has been applied twice, and a run with a title that has pinned the first vars.
func freezeProjects(r *crashRig) {
	r.do("project.apply", frozenProject("#first"))
	waitStart(r.host, "post.default", `{"ask": true}`).is("/status", `"interrupted"`)
	r.do("project.apply", frozenProject("#second"))
}

func thawProjects(r *crashRig) {
	r.do("project.apply", frozenProject("#second")).is("/changes", `[]`).is("/revision", `2`)
	r.do("project.apply", `{"name": "shop"}`).is("/prunable/0/id", `"post.default"`)
	run := r.do("run.list", `{"query": "to #first", "in": "title"}`).text("/items/0/id")
	r.do("run.resume", object{"id": run})
	r.settled(run, "completed").is("/output", `"#first 31"`)
	r.do("deploy.rollback", `{"id": "post.default"}`).is("/vars", `{"channel": "#first"}`)
}

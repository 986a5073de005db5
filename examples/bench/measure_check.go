package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wf/wf/rpcfront"
)

// addCheckedSources stores two sources in a directory's store. A check never calls them.
func (b *bench) addCheckedSources(dir string) error {
	for _, id := range []string{"crm", "crm.test"} {
		source := fmt.Sprintf(`{"kind": "http", "id": %q, "base_url": "http://127.0.0.1:1"}`, id)
		add, err := b.wfCommand(dir, "source", "add", "--source", source)
		if err != nil {
			return err
		}
		if out, err := add.CombinedOutput(); err != nil {
			return fmt.Errorf("wf source add gave %.300s: %w", out, err)
		}
	}
	return nil
}

// checkedWorkflow has ten calls, each fed by the one before. With settings, it also sends a var to a source.
func checkedWorkflow(name string, withSettings bool) string {
	list := make([]string, steps)
	from := "input.text"
	for i := range list {
		list[i] = fmt.Sprintf(`{"id": "s%d", "use": "wf.std.constant", "input": {"value": "Step %[1]d after ${%s}"}}`, i, from)
		from = fmt.Sprintf("steps.s%d.value", i)
	}
	const text = `{"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}`
	schemas := `"input_schema": ` + text
	if withSettings {
		schemas += `, "vars_schema": ` + text
		list = append(list, `{"id": "ask", "use": "crm.get", "input": {"path": "/customers", "query": {"q": "${vars.text}"}}}`)
	}
	return fmt.Sprintf(`{"name": %q, %s, "steps": [%s], "output": {"text": "${%s}"}}`, name, schemas, strings.Join(list, ",\n"), from)
}

// checkedProject returns the files of a project that deploys so many workflows. With settings,
// each has a var and a schedule, and one of two environments gives it another var and a binding.
func checkedProject(workflows int, withSettings bool) map[string]string {
	files := map[string]string{}
	var deployments, triggers, staging []string
	for i := range workflows {
		name := fmt.Sprint("w", i)
		files[name+".json"] = checkedWorkflow(name, withSettings)
		entry := fmt.Sprintf(`"id": %q, "workflow": "%[1]s.json"`, name)
		if withSettings {
			entry += `, "vars": {"text": "live"}`
			triggers = append(triggers, fmt.Sprintf(`{"id": %q, "deployment": %[1]q, "cron": "@daily", "input": {"text": "a"}}`, name))
			staging = append(staging, fmt.Sprintf(`{"id": %q, "vars": {"text": "test"}, "bindings": {"crm": "crm.test"}}`, name))
		}
		deployments = append(deployments, "{"+entry+"}")
	}
	project := `"name": "bench", "deployments": [` + strings.Join(deployments, ",\n") + `]`
	if withSettings {
		project += fmt.Sprintf(`, "triggers": [%s], "environments": {"production": {}, "staging": {"deployments": [%s]}}`,
			strings.Join(triggers, ",\n"), strings.Join(staging, ",\n"))
	}
	files["wf.project.json"] = "{" + project + "}"
	return files
}

// projectCheck compares what one more workflow adds to wf check with one draft.validate on a running server.
func projectCheck(b *bench) error {
	if err := b.addCheckedSources(filepath.Join(b.dir, "check-server")); err != nil {
		return err
	}
	server, err := b.serve("check-server")
	if err != nil {
		return err
	}
	if err := b.compareCheck(server, "each further workflow in wf check", false); err != nil {
		return err
	}
	return b.compareCheck(server, "the same with vars, a binding, a trigger and two environments", true)
}

func (b *bench) compareCheck(server *wfServer, label string, withSettings bool) error {
	further := b.scaled(500, 2)
	draft := fmt.Sprint("settings_", withSettings)
	create := fmt.Sprintf(`{"id": %q, "workflow": %s}`, draft, checkedWorkflow(draft, withSettings))
	if _, err := server.call(b.ctx, "draft.create", create); err != nil {
		return err
	}
	small, err := b.checkOf(1, withSettings)
	if err != nil {
		return err
	}
	large, err := b.checkOf(1+further, withSettings)
	if err != nil {
		return err
	}
	eachFurther := func() (time.Duration, error) {
		base, err := small()
		if err != nil {
			return 0, err
		}
		whole, err := large()
		return (whole - base) / time.Duration(further), err
	}
	results, err := alternate(b.rounds, eachFurther, func() (time.Duration, error) { return b.validate(server, draft, further) })
	if err != nil {
		return err
	}
	inMS := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	b.report.ratio(label, " ms",
		sampleOf(results[0], inMS), "a draft.validate", sampleOf(results[1], inMS), atMost(1.5))
	return nil
}

// checkOf writes a project that deploys so many workflows, and returns a function that times its check.
func (b *bench) checkOf(workflows int, withSettings bool) (func() (time.Duration, error), error) {
	dir := filepath.Join(b.dir, fmt.Sprint("project-", workflows, "-", withSettings))
	if err := b.addCheckedSources(dir); err != nil {
		return nil, err
	}
	for name, text := range checkedProject(workflows, withSettings) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	return func() (time.Duration, error) {
		cmd, err := b.wfCommand(dir, "check", dir)
		if err != nil {
			return 0, err
		}
		start := time.Now()
		out, err := cmd.Output()
		took := time.Since(start)
		var report struct{ Workflows int }
		if err != nil || json.Unmarshal(out, &report) != nil || report.Workflows != workflows {
			return 0, fmt.Errorf("wf check of %d workflows gave %.300s: %w", workflows, out, err)
		}
		return took, nil
	}, nil
}

// validate returns the mean time of so many calls of draft.validate, over one connection.
func (b *bench) validate(server *wfServer, draft string, calls int) (time.Duration, error) {
	client := rpcfront.NewClient(server.url, rpcfront.ClientOptions{Timeout: time.Minute})
	defer client.Close()
	start := time.Now()
	for range calls {
		out, err := client.Invoke(b.ctx, "draft.validate", []byte(`{"id": "`+draft+`"}`))
		if err != nil {
			return 0, err
		}
		if !bytes.Contains(out, []byte(`"valid":true`)) {
			return 0, fmt.Errorf("draft.validate gave %.300s", out)
		}
	}
	return time.Since(start) / time.Duration(calls), nil
}

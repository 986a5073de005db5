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

// checkedWorkflow has ten calls, each fed by the one before.
func checkedWorkflow(name string) string {
	list := make([]string, steps)
	from := "input.text"
	for i := range list {
		list[i] = fmt.Sprintf(`{"id": "s%d", "use": "wf.std.constant", "input": {"value": "Step %[1]d after ${%s}"}}`, i, from)
		from = fmt.Sprintf("steps.s%d.value", i)
	}
	const input = `{"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}`
	return fmt.Sprintf(`{"name": %q, "input_schema": %s, "steps": [%s], "output": {"text": "${%s}"}}`,
		name, input, strings.Join(list, ",\n"), from)
}

// projectCheck compares what one more workflow adds to wf check with one draft.validate on a running server.
func projectCheck(b *bench) error {
	further := b.scaled(500, 2)
	server, err := b.serve("check-server")
	if err != nil {
		return err
	}
	if _, err := server.call(b.ctx, "draft.create", `{"id": "w", "workflow": `+checkedWorkflow("w")+`}`); err != nil {
		return err
	}
	small, err := b.checkOf(1)
	if err != nil {
		return err
	}
	large, err := b.checkOf(1 + further)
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
	results, err := alternate(b.rounds, eachFurther, func() (time.Duration, error) { return b.validate(server, further) })
	if err != nil {
		return err
	}
	inMS := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	b.report.ratio("each further workflow in wf check", " ms",
		sampleOf(results[0], inMS), "a draft.validate", sampleOf(results[1], inMS), atMost(1.5))
	return nil
}

// checkOf writes a project that deploys so many workflows, and returns a function that times its check.
func (b *bench) checkOf(workflows int) (func() (time.Duration, error), error) {
	dir := filepath.Join(b.dir, fmt.Sprint("project-", workflows))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	files := map[string]string{}
	var deployments []string
	for i := range workflows {
		name := fmt.Sprint("w", i)
		files[name+".json"] = checkedWorkflow(name)
		deployments = append(deployments, fmt.Sprintf(`{"id": "%s.default", "workflow": "%[1]s.json"}`, name))
	}
	files["wf.project.json"] = `{"name": "bench", "deployments": [` + strings.Join(deployments, ",\n") + `]}`
	for name, text := range files {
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
func (b *bench) validate(server *wfServer, calls int) (time.Duration, error) {
	client := rpcfront.NewClient(server.url, rpcfront.ClientOptions{Timeout: time.Minute})
	defer client.Close()
	start := time.Now()
	for range calls {
		out, err := client.Invoke(b.ctx, "draft.validate", []byte(`{"id": "w"}`))
		if err != nil {
			return 0, err
		}
		if !bytes.Contains(out, []byte(`"valid":true`)) {
			return 0, fmt.Errorf("draft.validate gave %.300s", out)
		}
	}
	return time.Since(start) / time.Duration(calls), nil
}

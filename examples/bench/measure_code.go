package main

import (
	"encoding/json"
	"fmt"
	"time"
)

const codeConfig = `{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": 0}], "sources": [
	{"kind": "python", "id": "py", "path": ".", "module": "counting"}]}}`

const codeModule = `from typing import TypedDict


class Number(TypedDict):
    n: int


def next(n: int) -> Number:
    return {"n": n + 1}


registry = [next]
`

// codeSteps compares ten code steps with ten calls of a Python function, on one server whose workers are warm.
func codeSteps(b *bench) error {
	server, err := b.serveWith(map[string]string{"wf.config.json": codeConfig, "counting.py": codeModule})
	if err != nil {
		return err
	}
	chains := map[string]string{
		"code":   chainOf(`"code": "return {n: input.n + 1}", "output_schema": ` + numberSchema),
		"python": chain("py.next"),
	}
	for name, steps := range chains {
		params := fmt.Sprintf(`{"workflow": {"name": %q, "input_schema": %s, %s}}`, name, numberSchema, steps)
		if _, err := server.call(b.ctx, "publish", params); err != nil {
			return err
		}
	}
	results, err := alternate(b.rounds,
		func() (float64, error) { return b.timeChain(server, "code") },
		func() (float64, error) { return b.timeChain(server, "python") })
	if err != nil {
		return err
	}
	b.report.ratio("ten `code` steps", " ms", results[0], "ten Python calls", results[1], atMost(1))
	return nil
}

// timeChain runs a workflow again and again for a part of a round, and returns the median time in milliseconds.
func (b *bench) timeChain(server *wfServer, name string) (float64, error) {
	params := fmt.Sprintf(`{"deployment": "%s.default", "input": {"n": 0}}`, name)
	var times sample
	for end := time.Now().Add(b.round / 4); len(times) == 0 || time.Now().Before(end); {
		began := time.Now()
		text, err := server.call(b.ctx, "run.start", params)
		if err != nil {
			return 0, err
		}
		times = append(times, time.Since(began).Seconds()*1000)
		var run struct{ Output number }
		if err := json.Unmarshal(text, &run); err != nil || run.Output.N != steps {
			return 0, fmt.Errorf("the run gave %s", text)
		}
	}
	return times.median(), nil
}

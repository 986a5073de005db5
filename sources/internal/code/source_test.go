package code

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/internal/harness"
)

const testValueBytes = 1 << 20

func newSource(t *testing.T) *Source {
	t.Setenv("TZ", "Asia/Tokyo")
	s := New(testValueBytes)
	t.Cleanup(s.Close)
	return s
}

func call(ctx context.Context, s *Source, name, code, input string) capability.Result {
	text, _ := json.Marshal(code)
	return s.Call(ctx, capability.Call{Capability: name, Input: fmt.Appendf(nil, `{"code":%s,"input":%s}`, text, input)})
}

func run(t *testing.T, s *Source, code string) capability.Result {
	return call(t.Context(), s, capability.RunCode, code, "{}")
}

// describe gives a result's output, or else its failure.
func describe(result capability.Result) string {
	if result.Error != nil {
		return result.Error.Code + ": " + result.Error.Message
	}
	return string(result.Output)
}

func (l *pool) workers() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.all)
}

func TestValuesCrossExactly(t *testing.T) {
	s := newSource(t)
	for _, c := range []struct{ code, input, want string }{
		{"return input", `{"a":[1,2.5,null,true,"ü😀\u0000"]}`, `{"a":[1,2.5,null,true,"ü😀\u0000"]}`},
		{"return input", `{"__proto__":{"a":1}}`, `{"__proto__":{"a":1}}`},
		{"return `${input}!` // a comment", `"x"`, `"x!"`},
		{"return input.map(n => typeof n)", `[9007199254740991,9007199254740992,-9007199254740993,1e21,0.12345678901234567]`,
			`["number","bigint","bigint","number","number"]`},
		{"return [input[0] + 2n, input[1], 7n]", `[9007199254740993,18446744073709551615]`, `[9007199254740995,18446744073709551615,7]`},
		{"return", `1`, `null`},
		{"return {a: undefined, b: [undefined]}", `1`, `{"b":[null]}`},
		{"return [new Date(2027, 0, 2, 3), new Date(0).getHours()]", `1`, `["2027-01-02T03:00:00.000Z",0]`},
		{"return [new Map([['a', new Set([1n])]]), new Uint8Array(2), new Map([[1, 2]]).keys()]", `1`, `[{"a":[1]},[0,0],[1]]`},
		{"return Object.groupBy(input, n => n % 2 ? 'odd' : 'even')", `[1,2,3]`, `{"odd":[1,3],"even":[2]}`},
		{"return new (class { a = 1 })", `1`, `{"a":1}`},
		{"return input.slice(0, 1)", `"😀"`, `"�"`},
		{"return await Promise.all([1, (async () => 2)()])", `1`, `[1,2]`},
		{"return Promise.resolve(3)", `1`, `3`},
		{"for (n of input) total = n; return total", `[4]`, `4`},
		{"const depth = n => n && 1 + depth(n - 1); return depth(1000)", `1`, `1000`},
		{"return Object.getOwnPropertyNames(globalThis).filter(name => /^([a-z]+|wf.*)$/.test(name)).sort()", `1`,
			`["console","escape","eval","undefined","unescape"]`},
	} {
		if got := describe(call(t.Context(), s, capability.RunCode, c.code, c.input)); got != c.want {
			t.Errorf("%s\n gave %s\n want %s", c.code, got, c.want)
		}
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	s := newSource(t)
	for _, c := range []struct{ code, want string }{
		{"const a = 1\nthrow new RangeError('no ' + a)", "call_failed: line 2: RangeError: no 1"},
		{"await 1\n\nreturn [1].map(n => input.a.b)", "call_failed: line 3: TypeError: cannot read property 'b' of undefined"},
		{"throw {status: 4}", `call_failed: {"status":4}`},
		{"throw new Error('x'.repeat(1e6))", "call_failed: line 1: Error: xxx"},
		{"function main(input) { return 1 }", `call_failed: the code ended without a "return" of its own; end it with one, such as "return main(input)"`},
		{"return steps.a", "call_failed: line 1: ReferenceError: 'steps' is not defined; the code sees only input"},
		{"return fetch('x')", "call_failed: line 1: ReferenceError: 'fetch' is not defined; the code has no network"},
		{"return require('fs')", "call_failed: line 1: ReferenceError: 'require' is not defined; the code has no modules"},
		{"return 2n * 2", "an integer beyond 2^53 is a BigInt"},
		{"let s = 'x'; for (;;) s += s", "too_large: line 1: the code ran out of memory"},
		{"return await import('os')", "could not load module"},
		{"return new Promise(() => {})", "call_failed: the code waits for a promise that nothing can resolve"},
		{"return {mean: 0 / 0}", `invalid_output: the code's result is not JSON: "mean" is NaN`},
		{"return {at: new Date('x')}", `"at" is an invalid Date`},
		{"return [Promise.resolve(1)]", `"[0]" is a Promise; await it`},
		{"return {z: {y: [1]}, a: new Set([{}, {b: input.x * 2}])}", `"a[1].b" is NaN`},
		{"return () => 1", "it is a function"},
		{"return 2n ** 64n", "it is an integer of more than 64 bits"},
		{"const a = {}; a.a = a; return a", "invalid_output: the code's result is not JSON: TypeError: circular reference"},
		{"return 'x'.repeat(1 << 20)", "too_large: the code's result exceeds max_value_bytes"},
		{"const f = () => f() + 1; return f()", "stack overflow; the calls are nested too deeply"},
		{"let a = []; for (let i = 0; i < 1e5; i++) a = [a]; return a", "stack overflow"},
		{"return new ArrayBuffer(1e9)", "too_large: line 1: the code ran out of memory; it may use 256 MiB"},
		{"const a = []; for (;;) a.push(new ArrayBuffer(1 << 20))", "the code ran out of memory"},
	} {
		if got := describe(run(t, s, c.code)); !strings.Contains(got, c.want) {
			t.Errorf("%s\n gave %.300s\n want %s", c.code, got, c.want)
		}
	}
	if n := s.pool.workers(); n != 1 {
		t.Errorf("%d workers are left, and one should have served all calls", n)
	}
}

func TestTheCheckFindsTheLineAndRunsNothing(t *testing.T) {
	s := newSource(t)
	for _, c := range []struct{ code, want string }{
		{"for (;;) {}", "null"},
		{"'use strict'; function f() {}\nreturn await f() // end", "null"},
		{"const a = 1\nreturn a +* 2", "code_syntax: line 2: "},
		{"if (input.a) {\nreturn 1", "code_syntax: line 2: the code ends too early"},
		{"return 1\n}\nreturn 2", "code_syntax: line 3: "},
		{"}); for (;;) {} (function () {", "code_syntax: line 1: "},
		{"}, function () {", "code_syntax: line 1: "},
		{"return ${input.a}", "the code is no template"},
		{"import fs from 'fs'", "has no modules"},
		{"return /(/", "code_syntax: line 1: "},
		{"return " + strings.Repeat("[", 200_000), "stack overflow"},
		{"return /" + strings.Repeat("(", 200_000) + "/", "code_syntax: "},
	} {
		if got := describe(call(t.Context(), s, capability.CheckCode, c.code, "null")); !strings.Contains(got, c.want) {
			t.Errorf("%.80s\n gave %.300s\n want %s", c.code, got, c.want)
		}
	}
}

func TestTwoCallsShareNothing(t *testing.T) {
	s := newSource(t)
	run(t, s, "globalThis.a = 1; Object.prototype.b = 2; Array.prototype.join = null; JSON.parse = null; Symbol.for('c'); return 1")
	if got := describe(run(t, s, "return [typeof a, typeof {}.b, [1, 2].join(), JSON.parse('3')]")); got != `["undefined","undefined","1,2",3]` {
		t.Errorf("the second call gave %s", got)
	}
	if first, second := describe(run(t, s, "return Math.random()")), describe(run(t, s, "return Math.random()")); first == second {
		t.Errorf("both calls drew %s", first)
	}
}

func TestTheLogIsBoundedAndSurvivesAThrow(t *testing.T) {
	s := newSource(t)
	result := run(t, s, "const a = {}; a.a = a; console.log('n', 1, {b: [2n, NaN]}, undefined, null); console.error(a); throw 1")
	want := []string{`n 1 {"b":[2,"NaN"]} undefined null`, "[TypeError: circular reference]"}
	if result.Error == nil || !slices.Equal(result.Log, want) {
		t.Errorf("the call gave %s, and logged %q", describe(result), result.Log)
	}
	for _, line := range []string{"''", "'ü'.repeat(5000)"} {
		log := run(t, s, "for (let i = 0; i < 1000; i++) console.log("+line+"); return 1").Log
		if len(log) > 101 || len(strings.Join(log, "")) > 9000 || !strings.Contains(log[len(log)-1], "left out") {
			t.Errorf("the log of %s has %d lines and %d bytes", line, len(log), len(strings.Join(log, "")))
		}
	}
}

func TestEndlessCodeIsStoppedAndHoldsUpNoOtherCall(t *testing.T) {
	s := newSource(t)
	ctx, cancel := context.WithCancel(t.Context())
	endless := []string{"for (;;) {}", "return /^(a+)+$/.test('a'.repeat(99) + 'b')", "for (;;) await 1"}
	var calls sync.WaitGroup
	for _, code := range endless {
		calls.Go(func() {
			if got := describe(call(ctx, s, capability.RunCode, code, "{}")); !strings.Contains(got, "an endless loop") {
				t.Errorf("%s gave %s", code, got)
			}
		})
	}
	harness.Eventually(t, "each call has a worker", func() bool { return s.pool.workers() == len(endless) })
	if got := describe(run(t, s, "return 1")); got != "1" {
		t.Errorf("a call beside them gave %s", got)
	}
	cancel()
	calls.Wait()
	if n := s.pool.workers(); n != 1 {
		t.Errorf("%d workers are left", n)
	}
}

func TestCallsShareASmallPoolWhoseIdleWorkersEnd(t *testing.T) {
	s := &Source{pool: newPool(2, 50*time.Millisecond, testValueBytes)}
	defer s.Close()
	var calls sync.WaitGroup
	for i := range 20 {
		calls.Go(func() {
			if got := describe(run(t, s, fmt.Sprint("return ", i))); got != fmt.Sprint(i) {
				t.Errorf("call %d gave %s", i, got)
			}
		})
	}
	calls.Wait()
	harness.Eventually(t, "the workers have ended", func() bool { return s.pool.workers() == 0 })
	if got := describe(run(t, s, "return 1")); got != "1" {
		t.Errorf("a later call gave %s", got)
	}
}

func TestAWorkerThatDiedWhileIdleIsReplaced(t *testing.T) {
	s := newSource(t)
	run(t, s, "return 1")
	s.pool.idle[0].child.Kill()
	if got := describe(run(t, s, "return 2")); got != "2" {
		t.Errorf("the next call gave %s", got)
	}
}

func BenchmarkCall(b *testing.B) {
	s := New(testValueBytes)
	defer s.Close()
	for b.Loop() {
		if result := call(b.Context(), s, capability.RunCode, "return {n: input.n + 1}", `{"n":1}`); result.Error != nil {
			b.Fatal(result.Error)
		}
	}
}

package core_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

func (h *host) storeFile(content string) capability.File {
	h.t.Helper()
	file, err := h.api.Files().Put(context.Background(), "note.txt", "text/plain", strings.NewReader(content))
	if err != nil {
		h.t.Fatal(err)
	}
	return file
}

// storedText returns a file's content, or else the code of the error.
func (h *host) storedText(id string) string {
	h.t.Helper()
	_, content, err := h.api.Files().Open(context.Background(), id)
	if err != nil {
		return diag.AsError(err).Code
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	if err != nil {
		h.t.Fatal(err)
	}
	return string(text)
}

// wantAfterAWeek expects the storedText of each file, once all that nothing refers to have expired.
func (h *host) wantAfterAWeek(want string, ids ...string) {
	h.t.Helper()
	if err := h.db.Ports().Files.DeleteExpired(context.Background(), time.Now().AddDate(0, 0, 7)); err != nil {
		h.t.Fatal(err)
	}
	var texts []string
	for _, id := range ids {
		texts = append(texts, h.storedText(id))
	}
	if got := strings.Join(texts, " "); got != want {
		h.t.Fatalf("the files are %q, want %q", got, want)
	}
}

func makeFile(ctx context.Context, call capability.Call) capability.Result {
	file, err := call.Files.Put(ctx, "made.txt", "", strings.NewReader("result"))
	if err != nil {
		return capability.Failed(capability.Answered, diag.AsError(err).Code, "%v", err)
	}
	return capability.Result{Output: encode(file)}
}

// keeperFlow persists one value, and asks before it returns that.
const keeperFlow = `{"name": "keeper",
	"state_schema": {"type": "object", "properties": {"kept": {"persist": true, "default": null}, "padding": {"persist": true, "default": null}}},
	"steps": [{"id": "ask", "interrupt": {}}], "output": {"kept": "${state.kept}"}}`

func (h *host) keep(value any) {
	h.t.Helper()
	h.do("deploy.state", object{"id": "keeper.default", "set": object{"kept": value}})
}

func TestAFileLastsWhileARunRefersToItHoweverItCameIn(t *testing.T) {
	r := crashSetUp(t)
	r.source.offer(tool{name: "make", do: makeFile})
	input, answer, unused := r.storeFile("input"), r.storeFile("answer"), r.storeFile("unused")
	deployment := r.deploy("w", `{"id": "made", "use": "s.make"},
		{"id": "ask", "interrupt": {"resume_schema": {"type": "object", "properties": {"file": {"$ref": "wf:file"}}}}},
		{"id": "last", "value": "${steps.made}"}`)
	run := r.do("run.start", object{"deployment": deployment, "input": object{"files": []any{input}}}).text("/id")
	r.resume(run, "submitted", string(encode(object{"file": answer})))
	result := r.settled(run, "completed").text("/output/id")
	outsideRuns := r.do("cap.call", `{"name": "s.make"}`).text("/output/id")
	if got := r.storedText(outsideRuns); got != "result" {
		t.Errorf("cap.call made %q", got)
	}
	r.wantAfterAWeek("input result answer not_found not_found", input.ID, result, answer.ID, unused.ID, outsideRuns)

	r.refused("run.delete", object{"id": run}, diag.ConfirmationRequired, "the files that only this run refers to")
	r.do("run.delete", object{"id": run, "confirm": true})
	for _, id := range []string{input.ID, result, answer.ID} {
		if got := r.storedText(id); got != diag.NotFound {
			t.Errorf("the file %q has outlasted its run", got)
		}
	}
}

func TestARunDoesNotStartWithAFileThatIsFreedAfterItsInputWasChecked(t *testing.T) {
	r := crashSetUp(t)
	deployment := r.publish(`{"name": "w", "steps": [{"id": "a", "value": 1}],
		"input_schema": {"type": "object", "properties": {"file": {"$ref": "wf:file"}}}}`)
	file := r.storeFile("input")
	r.through(func(s *record.Store) {
		s.Journal = crashJournal{Journal: s.Journal, commit: func(record.Commit) error {
			return s.Files.DeleteExpired(context.Background(), time.Now().AddDate(0, 0, 7))
		}}
	})
	r.refused("run.start", object{"deployment": deployment, "input": object{"file": file}}, diag.NotFound, file.ID)
	r.do("run.list", `{}`).is("/items", `[]`)
}

func TestAFileLastsWhileAStateOrARunThatStartedFromItRefersToIt(t *testing.T) {
	for name, padding := range map[string]int{"small": 0, "large": 10_000} {
		t.Run(name, func(t *testing.T) {
			r := crashSetUp(t)
			deployment := r.publish(keeperFlow)
			file := r.storeFile("kept")
			r.do("deploy.state", object{"id": deployment, "set": object{"kept": file, "padding": strings.Repeat("x", padding)}})
			r.wantAfterAWeek("kept", file.ID)
			run := r.begin(deployment)
			r.do("deploy.state", object{"id": deployment, "clear": []string{"kept", "padding"}})
			r.wantAfterAWeek("kept", file.ID)
			r.do("run.cancel", object{"id": run})
			r.do("run.delete", object{"id": run, "confirm": true})
			r.wantAfterAWeek("not_found", file.ID)
		})
	}
}

func TestARunDoesNotStartFromAStateWhoseFileWasJustFreed(t *testing.T) {
	r := crashSetUp(t)
	deployment := r.publish(keeperFlow)
	old, next := r.storeFile("old"), r.storeFile("next")
	r.keep(old)
	var replaced atomic.Bool
	r.through(func(s *record.Store) {
		s.Journal = crashJournal{Journal: s.Journal, commit: func(record.Commit) error {
			if replaced.Swap(true) {
				return nil
			}
			r.keep(next)
			return s.Files.DeleteExpired(context.Background(), time.Now())
		}}
	})
	run := r.begin(deployment)
	r.resume(run, "submitted", `{}`)
	r.settled(run, "completed").is("/output/kept", string(encode(next)))
	r.wantAfterAWeek("not_found next", old.ID, next.ID)
}

func TestRetentionFreesFilesButNoneInUse(t *testing.T) {
	r := crashSetUp(t, func(o *core.Options) { o.Retention = time.Millisecond })
	alone, shared := r.storeFile("alone"), r.storeFile("shared")
	r.do("run.start", object{"deployment": r.deploy("open", `{"id": "ask", "interrupt": {}}`), "input": object{"a": shared}})
	r.do("run.start", object{
		"deployment": r.deploy("quick", `{"id": "a", "value": 1}`), "input": object{"a": shared, "b": alone}, "wait_seconds": 0,
	})
	r.eventually("the ended run's file to go", func() bool { return r.storedText(alone.ID) == diag.NotFound })
	r.wantAfterAWeek("shared", shared.ID)
}

func TestOnlyARunWithAFileNeedsTheFeature(t *testing.T) {
	r := crashSetUp(t)
	r.source.offer(tool{name: "make", do: makeFile})
	plain := r.deploy("plain", `{"id": "a", "value": 1}`)
	needsFiles := func(deployment string, input object) bool {
		id := r.do("run.start", object{"deployment": deployment, "input": input}).text("/id")
		return slices.Contains(readStoredRun(t, r.db.Ports(), id).Needs, "value.file")
	}
	got := []bool{
		needsFiles(plain, object{"file_name": "a"}),
		needsFiles(plain, object{"a": r.storeFile("input")}),
		needsFiles(r.deploy("maker", `{"id": "a", "use": "s.make"}`), object{}),
	}
	if !slices.Equal(got, []bool{false, true, true}) {
		t.Errorf("with no file, one in the input and one in a result: %v", got)
	}
}

func TestAFileThatIsTooLargeOrCutShortIsRefused(t *testing.T) {
	h := newHost(t, nil, func(o *core.Options) { o.Limits.MaxFileBytes = 5 })
	h.storeFile("12345")
	_, err := h.api.Files().Put(t.Context(), "big.txt", "", strings.NewReader("123456"))
	if err == nil || diag.AsError(err).Code != diag.TooLarge || !strings.Contains(err.Error(), `"big.txt" exceeds max_file_bytes (5)`) {
		t.Errorf("a large file gave %v", err)
	}
	_, err = h.api.Files().Put(t.Context(), "cut.txt", "", iotest.ErrReader(io.ErrUnexpectedEOF))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut file gave %v", err)
	}
}

func TestAFilesNameIsNoPathAndItsTypeFitsInAHeader(t *testing.T) {
	h := newHost(t, nil)
	const unknown = "application/octet-stream"
	for _, test := range []struct{ name, contentType, wantName, wantType string }{
		{"Umsätze 2026.csv", "Text/CSV;charset=latin1", "Umsätze 2026.csv", "text/csv; charset=latin1"},
		{"../../a.txt", "text/plain; broken", "a.txt", "text/plain"},
		{`C:\Users\me\a.txt`, "text/plain\r\nX: y", "a.txt", unknown},
		{"a\x00\r\n\xff\u202e.txt", "csv", "a_.txt", unknown},
		{"..", "", "file", unknown},
		{strings.Repeat("é", 300) + ".pdf", "", "_" + strings.Repeat("é", 125) + ".pdf", "application/pdf"},
	} {
		file, err := h.api.Files().Put(t.Context(), test.name, test.contentType, strings.NewReader(""))
		if err != nil || file.Name != test.wantName || file.ContentType != test.wantType {
			t.Errorf("%q, %q: got %+v, %v", test.name, test.contentType, file, err)
		}
	}
}

func TestOnlyAnObjectWithExactlyAFilesKeysIsAFile(t *testing.T) {
	want := capability.File{Kind: "file", ID: "a", Name: "b", ContentType: "c", Size: 1, SHA256: "d"}
	for change, isFile := range map[string]bool{
		`{}`: true, `{"more": 1}`: false, `{"kind": "image"}`: false, `{"size": 1.5}`: false, `{"id": null}`: false,
	} {
		var v object
		if err := errors.Join(json.Unmarshal(encode(want), &v), json.Unmarshal([]byte(change), &v)); err != nil {
			t.Fatal(err)
		}
		if got, ok := capability.FileOf(v); ok != isFile || ok && got != want {
			t.Errorf("with %s: got %+v, %v", change, got, ok)
		}
	}
}

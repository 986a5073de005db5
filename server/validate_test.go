package server_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

func TestValidateMakesNothing(t *testing.T) {
	for members, want := range map[string]string{
		``: "",
		`"store": {"kind": "postgres", "url_env": "PATH"}`:         "",
		`"store": {"kind": "postgres", "url_env": "WF_NEVER_SET"}`: "/server/store/url_env",
		`"store": {"kind": "sqlite", "url": "new/wf.db"}`:          "",
		`"store": {"root": "."}`:                                   "",
		`"store": {"root": "wf.config.json"}`:                      "/server/store/root",
		`"store": {"kind": "sqlite", "url": "wf.config.json"}`:     "/server/store",
		`"stores": {"workflow": {"kind": "sqlite", "url": "."}}`:   "/server/stores/workflow/url",
		`"sources": [{"kind": "stdlib", "id": "wf.std", "x": 1}]`:  "/server/sources/0/x",
	} {
		dir := t.TempDir()
		var paths []string
		for _, problem := range server.Validate(t.Context(), configIn(t, dir, members)) {
			paths = append(paths, problem.Path)
		}
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%s: problems at %q, want %q", members, got, want)
		}
		wantOnlyTheConfig(t, dir)
	}
}

func TestAStoredSourceClashesWithTheConfigs(t *testing.T) {
	const source = `{"kind": "python", "id": "twice", "module": "ops", "enabled": false}`
	admin := core.WithPrincipal(t.Context(), core.Principal{Role: core.Admin})
	for _, stores := range []string{``, `"store": {"kind": "sqlite", "url": "wf.db"},`, `"stores": {"source_registry": {"root": "registry"}},`} {
		dir := t.TempDir()
		once := func(cfg *config.Config, opts server.Options, operation, params string) {
			opened := must(server.Open(admin, cfg, opts))
			defer opened.Close(admin)
			must(opened.API().Invoke(admin, operation, []byte(params)))
		}
		once(configIn(t, dir, stores), server.Options{}, "source.add", `{"source": `+source+`}`)

		cfg := configIn(t, dir, stores+`"sources": [`+source+`]`)
		if problems := server.Validate(admin, cfg); len(problems) != 1 || !strings.Contains(problems[0].Message, "used twice") {
			t.Errorf("%s: %v", stores, problems)
		}
		if _, err := server.Open(admin, cfg, server.Options{}); err == nil || !strings.Contains(err.Error(), "wf.config.json:2: /server/sources/0") {
			t.Fatalf("%s: %v", stores, err)
		}
		once(cfg, server.Options{AllowDuplicateSources: true}, "source.delete", `{"id": "twice", "confirm": true}`)
		once(cfg, server.Options{}, "status", `{}`)
	}
}

// samples returns the files of configs/, and one for each config in the docs.
func samples(t *testing.T) []string {
	paths := must(filepath.Glob("../configs/*.config.json"))
	pages := slices.Concat(must(os.ReadFile("../docs/config.md")), must(os.ReadFile("../docs/operations.md")))
	blocks := regexp.MustCompile("(?s)```jsonc(.*?)```").FindAllSubmatch(pages, -1)
	if len(paths) == 0 || len(blocks) == 0 {
		t.Fatalf("found %d samples and %d documented configs", len(paths), len(blocks))
	}
	for _, block := range blocks {
		paths = append(paths, filepath.Join(t.TempDir(), "documented.json"))
		if err := os.WriteFile(paths[len(paths)-1], block[1], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

// Open checks every source's settings, and starts none.
func TestSamplesAndDocumentedConfigsOpen(t *testing.T) {
	for _, path := range samples(t) {
		cfg := must(config.Load(path))
		cfg.Server.Store, cfg.Server.Stores = config.Store{Root: t.TempDir()}, nil
		if opened, err := server.Open(t.Context(), cfg, server.Options{}); err != nil {
			t.Error(err)
		} else if err := opened.Close(t.Context()); err != nil {
			t.Error(err)
		}
	}
}

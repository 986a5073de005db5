package contracts_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/workflow"
)

// libraryWithSlowSource has the source "local", which takes 30 s to start, and "local.text".
func libraryWithSlowSource() *contracts.Library {
	listing := &capability.Listing{Capabilities: []capability.Capability{{Name: "count"}}}
	startedAt := map[string]time.Time{"local": time.Now().Add(30 * time.Second), "local.text": time.Now().Add(time.Second)}
	return &contracts.Library{
		Serving:  true,
		MaxSteps: func() int { return 100 },
		Sources: func(context.Context) ([]contracts.Source, error) {
			return []contracts.Source{{ID: "local"}, {ID: "local.text"}}, nil
		},
		Cached: func(ctx context.Context, source string) (*capability.Listing, error) {
			select {
			case <-time.After(time.Until(startedAt[source])):
				return listing, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
	}
}

func TestAStartingSourceHoldsUpNoSearch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		library := libraryWithSlowSource()
		began := time.Now()
		newFinder := func() *contracts.Finder {
			finder, err := library.Finder(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			return finder
		}
		for range 5 {
			items, warnings := newFinder().All()
			if len(items) != 1 || len(warnings) != 1 || !strings.HasPrefix(warnings[0].Message, "local: ") {
				t.Fatalf("got %d items and %v", len(items), warnings)
			}
		}
		finder := newFinder()
		if _, miss := finder.Find(workflow.Ref{Name: "local.text.count"}); miss != nil {
			t.Error(miss.Message)
		}
		if took := time.Since(began); took > 4*time.Second {
			t.Errorf("six searches took %v on the test's clock", took)
		}

		// A name that only the slow source can have is worth the wait.
		if _, miss := finder.Find(workflow.Ref{Name: "local.count"}); miss != nil {
			t.Error(miss.Message)
		}
		if items, warnings := newFinder().All(); len(items) != 2 || warnings != nil {
			t.Errorf("got %d items and %v", len(items), warnings)
		}
	})
}

package contracts

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/record"
)

// savedArtifacts is a store that holds version 1 of each id.
type savedArtifacts struct {
	record.Artifacts
	byID map[string]record.Artifact
}

func (s savedArtifacts) Get(_ context.Context, ref record.ArtifactRef) (record.Artifact, error) {
	artifact, ok := s.byID[ref.ID]
	if !ok {
		return record.Artifact{}, record.ErrNotFound
	}
	artifact.ArtifactRef = firstVersion(ref.ID)
	return artifact, nil
}

func firstVersion(id string) record.ArtifactRef { return record.ArtifactRef{ID: id, Version: 1} }

func libraryOf(artifacts map[string]record.Artifact) *Library {
	return &Library{
		Sources:   func(context.Context) ([]Source, error) { return nil, nil },
		Artifacts: savedArtifacts{byID: artifacts},
		MaxSteps:  func() int { return 100 },
	}
}

const plainWorkflow = `{"name": "plain", "steps": [{"id": "one", "value": 1}]}`

func TestAnArtifactRecordsTheFeaturesThatItNeeds(t *testing.T) {
	draft, err := libraryOf(nil).Check(t.Context(), []byte(plainWorkflow))
	if err != nil {
		t.Fatal(err)
	}
	plain, err := draft.Record()
	if want := `{"v":1,"contracts":null}`; err != nil || string(plain.Contracts) != want {
		t.Fatalf("without needs, the pins are %s, %v; want %s as released", plain.Contracts, err, want)
	}

	draft.Needs = []string{feature.Expressions(expr.Version2)}
	needy, err := draft.Record()
	if want := `{"v":1,"needs":["expressions.v2"],"contracts":null}`; err != nil || string(needy.Contracts) != want {
		t.Fatalf("the pins are %s, %v; want %s", needy.Contracts, err, want)
	}
	if needy.Hash == plain.Hash {
		t.Error("the needs are not part of the hash")
	}
	library := libraryOf(map[string]record.Artifact{"plain": needy})
	if _, err := library.Artifact(t.Context(), firstVersion("plain")); err != nil {
		t.Errorf("a feature that this wf has is refused: %v", err)
	}
}

func TestAnArtifactOfANewerWfIsRefused(t *testing.T) {
	for says, pins := range map[string]string{
		"step.teleport": `{"v": 1, "needs": ["expressions.v2", "step.teleport"], "contracts": {"another": "shape"}}`,
		"format 2":      `{"v": 2, "contracts": 7}`,
	} {
		library := libraryOf(map[string]record.Artifact{
			"newer": {Contracts: []byte(pins), Workflow: []byte(`{"name": "newer", "steps": [{"id": "go", "teleport": {}}]}`)},
			"parent": {
				Contracts: []byte(`{"v": 1}`),
				Workflow:  []byte(`{"name": "parent", "steps": [{"id": "sub", "workflow": "newer", "version": 1}]}`),
				Children:  []record.ArtifactRef{firstVersion("newer")},
			},
		})
		for _, id := range []string{"newer", "parent"} {
			_, err := library.Artifact(t.Context(), firstVersion(id))
			if !feature.IsMissing(fmt.Errorf("wrapped: %w", err)) || !strings.Contains(err.Error(), says) {
				t.Errorf("compiling %s with %s gives %v", id, pins, err)
			}

			document := `{"name": "draft", "steps": [{"id": "sub", "workflow": "` + id + `"}, {"id": "read", "value": "${steps.sub.x}"}]}`
			draft, err := library.Check(t.Context(), []byte(document))
			if err != nil {
				t.Fatal(err)
			}
			found := draft.Diagnostics
			if draft.Valid() || len(found) != 1 || found[0].Code != diag.NeedsNewerWf || found[0].Path != "/steps/0/workflow" {
				t.Errorf("a draft that runs %s with %s gives %v", id, pins, found)
			}
		}
	}
}

func TestADamagedArtifactIsNotTakenForANewerOne(t *testing.T) {
	for _, pins := range []string{`{"v": 1`, `{"v": 1, "contracts": 7}`} {
		library := libraryOf(map[string]record.Artifact{"plain": {Contracts: []byte(pins), Workflow: []byte(plainWorkflow)}})
		_, err := library.Artifact(t.Context(), firstVersion("plain"))
		if err == nil || feature.IsMissing(err) || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s gives %v", pins, err)
		}
	}
}

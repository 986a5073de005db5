package contracts

import (
	"maps"
	"math"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// Outline is a document that has been parsed and not checked. It may have any mistake.
type Outline struct {
	*workflow.Workflow
	document    []byte
	isMalformed bool
}

// OutlineOf never fails: it leaves the mistakes to Library.Check.
func OutlineOf(document []byte) Outline {
	decoded, _ := value.Decode(document)
	parsed, problems := workflow.Parse(decoded, math.MaxInt)
	return Outline{Workflow: parsed, document: document, isMalformed: diag.HasErrors(problems)}
}

// Renumber returns the document with other versions of its subworkflows. A step whose
// subworkflow is a key of versions gets that key's value. In both, 0 stands for a step without "version".
func (o Outline) Renumber(versions map[record.ArtifactRef]int) ([]byte, error) {
	if o.isMalformed {
		return o.document, nil // An edit might hide the mistake from the check.
	}
	var edits []diag.PatchOp
	for step := range o.StepsAndParts() {
		version, isGiven := versions[record.ArtifactRef{ID: step.Workflow, Version: step.Version}]
		switch {
		case !isGiven || version == step.Version:
		case version == 0:
			edits = append(edits, diag.PatchOp{Op: "remove", Path: step.Path + "/version"})
		default:
			edits = append(edits, workflow.Put("add", step.Path+"/version", int64(version))...)
		}
	}
	return patch.Exact(o.document, edits)
}

// maxDifferences bounds the places that Differences names.
const maxDifferences = 5

// Differences says in a few lines what has changed from one version of an artifact to another.
func Differences(before, after record.Artifact) []string {
	old, _ := value.Decode(before.Workflow) // Both have been checked.
	current, _ := value.Decode(after.Workflow)
	places := differingPlaces("", old, current)
	if len(places) > maxDifferences {
		places = append(places[:maxDifferences], "and more")
	}
	if len(places) == 0 {
		return []string{"the document is the same, and the contracts of its capabilities differ"}
	}
	return []string{"it differs at " + strings.Join(places, ", ")}
}

// differingPlaces returns the JSON Pointers at which two values differ. Lists of unequal length count as one place.
func differingPlaces(at string, a, b any) []string {
	var places []string
	objectA, _ := a.(map[string]any)
	objectB, _ := b.(map[string]any)
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	switch {
	case objectA != nil && objectB != nil:
		both := maps.Clone(objectA)
		maps.Copy(both, objectB)
		for _, key := range value.Keys(both) {
			places = append(places, differingPlaces(value.Key(at, key), objectA[key], objectB[key])...)
		}
	case len(listA) > 0 && len(listA) == len(listB):
		for i := range listA {
			places = append(places, differingPlaces(value.Index(at, i), listA[i], listB[i])...)
		}
	case !value.Equal(a, b):
		places = append(places, at)
	}
	return places
}

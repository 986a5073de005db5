package contracts

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// pinsVersion is the format of record.Artifact.Contracts. Every earlier one must stay readable.
const pinsVersion = 1

// pinsHeader is the part of the pins that keeps its shape in every format, so
// that any wf can tell whether it may read the rest.
type pinsHeader struct {
	Version int `json:"v"`
	// Needs lists the features that the workflow uses. It is left out when it is
	// empty, because the pins are part of the artifact's hash.
	Needs []string `json:"needs,omitempty"`
}

// pins is the JSON in record.Artifact.Contracts.
type pins struct {
	pinsHeader
	Contracts []pin `json:"contracts"`
}

// readPins returns the contracts that an artifact pins. If a newer wf saved the
// artifact with something that this one lacks, the error's code is needs_newer_wf.
func readPins(stored record.Artifact) ([]pin, error) {
	var header pinsHeader
	if err := json.Unmarshal(stored.Contracts, &header); err != nil {
		return nil, damaged(stored.ArtifactRef, err)
	}
	subject := describeArtifact(stored.ArtifactRef)
	if header.Version > pinsVersion {
		return nil, diag.Errorf(diag.NeedsNewerWf,
			"%s was written by a newer wf in format %d, and this one reads up to format %d; upgrade wf",
			subject, header.Version, pinsVersion)
	}
	if err := feature.Check(subject, header.Needs); err != nil {
		return nil, err
	}

	var whole pins
	if err := json.Unmarshal(stored.Contracts, &whole); err != nil {
		return nil, damaged(stored.ArtifactRef, err)
	}
	return whole.Contracts, nil
}

func describeArtifact(ref record.ArtifactRef) string {
	return fmt.Sprintf("the artifact %s version %d", ref.ID, ref.Version)
}

func damaged(ref record.ArtifactRef, cause error) error {
	return fmt.Errorf("%s is damaged: %w", describeArtifact(ref), cause)
}

// pin is a contract as an artifact stores it.
type pin struct {
	Source      string          `json:"source"`
	Name        string          `json:"capability"`
	Description string          `json:"description,omitempty"`
	Input       json.RawMessage `json:"input_schema"`
	Output      json.RawMessage `json:"output_schema"`
	Outcomes    []string        `json:"outcomes"`
	Idempotent  bool            `json:"idempotent,omitempty"`
	Local       bool            `json:"local,omitempty"`
	Form        string          `json:"form,omitempty"`
	Workflow    json.RawMessage `json:"workflow,omitempty"`
}

// Record returns a valid draft as an artifact, with each capability named in
// the structured form and each subworkflow's version filled in. The store assigns
// its version.
func (d *Draft) Record() (record.Artifact, error) {
	document, err := patch.Exact(d.document, d.pinningEdits())
	if err != nil {
		return record.Artifact{}, err
	}
	pinned, err := json.Marshal(d.pins())
	if err != nil {
		return record.Artifact{}, err
	}
	hash, err := artifactHash(document, pinned)
	if err != nil {
		return record.Artifact{}, err
	}
	return record.Artifact{
		ArtifactRef: record.ArtifactRef{ID: d.Name},
		Hash:        hash,
		Description: d.Description,
		Workflow:    document,
		Contracts:   pinned,
		Sources:     d.Required,
		Children:    d.subworkflows(),
	}, nil
}

// pinningEdits returns the patch after which no name in the document can come to mean something else.
func (d *Draft) pinningEdits() []diag.PatchOp {
	var edits []diag.PatchOp
	for step := range d.StepsAndParts() {
		if contract := d.Contracts[step]; contract != nil {
			edits = append(edits, step.PinCapability(contract.Ref)...)
		} else if child := d.Children[step]; child != nil {
			edits = append(edits, workflow.Put("add", step.Path+"/version", int64(child.Version))...)
		}
	}
	return edits
}

// subworkflows lists the artifacts that the draft runs, each once.
func (d *Draft) subworkflows() []record.ArtifactRef {
	var refs []record.ArtifactRef
	for step := range d.StepsAndParts() {
		child := d.Children[step]
		isRecipe := d.Contracts[step] != nil
		if child == nil || isRecipe {
			continue
		}
		ref := record.ArtifactRef{ID: step.Workflow, Version: child.Version}
		if !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// pins returns the contracts that the draft uses, sorted so that the hash is always the same.
func (d *Draft) pins() pins {
	var pinned []pin
	for _, contract := range d.used {
		pinned = append(pinned, contract.pin())
	}
	slices.SortFunc(pinned, func(a, b pin) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Name, b.Name))
	})
	return pins{pinsHeader: pinsHeader{Version: pinsVersion, Needs: d.Needs}, Contracts: pinned}
}

// artifactHash doesn't depend on the spaces in the document, or on the order of its keys.
func artifactHash(document, pinned []byte) (string, error) {
	decoded, err := value.Decode(document)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(append(value.Encode(decoded), pinned...))
	return hex.EncodeToString(sum[:]), nil
}

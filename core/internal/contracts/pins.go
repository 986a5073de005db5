package contracts

import (
	"encoding/json"
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/feature"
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

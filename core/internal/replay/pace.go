package replay

import (
	"errors"
	"fmt"

	"github.com/wf/wf/core/internal/machine"
)

// errStoppedByPace is wrapped around an error of Reader.Pace, which says nothing of the journal or the snapshot.
var errStoppedByPace = errors.New("the replay was stopped")

func (r Reader) pace(bytes int) error {
	if r.Pace == nil {
		return nil
	}
	if err := r.Pace(bytes); err != nil {
		return fmt.Errorf("%w: %w", errStoppedByPace, err)
	}
	return nil
}

// decodedGrowth is about how many times its size an entry or a snapshot takes while it is decoded.
const decodedGrowth = 3

// paceDecoding is called before an entry or a snapshot is decoded.
func (r Reader) paceDecoding(data []byte) error {
	if len(data) < machine.SmallBytes {
		return nil
	}
	return r.pace(decodedGrowth * len(data))
}

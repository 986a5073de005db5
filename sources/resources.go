package sources

import (
	"context"
	"encoding/json"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/resource"
)

// ReadResource returns the first maxChars characters of a resource; zero means
// the default of wf.source.read_resource.
func (c *Catalog) ReadResource(ctx context.Context, id, uri string, maxChars int) (core.ResourceText, error) {
	// readResource would report an unknown or disabled source as a failed call, without its own code.
	if _, err := c.usableEntry(ctx, id); err != nil {
		return core.ResourceText{}, err
	}
	if maxChars <= 0 {
		maxChars = resource.DefaultMaxChars
	}
	result := c.readResource(ctx, id, "", uri, maxChars)
	if result.Error != nil {
		return core.ResourceText{}, resourceError(result.Error)
	}
	var text core.ResourceText
	if err := json.Unmarshal(result.Output, &text); err != nil {
		return core.ResourceText{}, err
	}
	return text, nil
}

// resourceError turns a failed read into the error of an operation.
func resourceError(failure *capability.Failure) *diag.Error {
	switch failure.Code {
	case diag.NotFound, diag.TooLarge, diag.InvalidParams:
		return diag.Errorf(failure.Code, "%s", failure.Message)
	}
	err := diag.Errorf(diag.Unavailable, "%s", failure.Message)
	if isOutageCode(failure.Code) {
		err.Diagnostics = causeOfFailure(failure)
	}
	return err
}

// readResource reads as the given run, which is empty outside one. wf.source reads through it too.
func (c *Catalog) readResource(ctx context.Context, id, run, uri string, maxChars int) capability.Result {
	e, err := c.entryForCall(ctx, id)
	if err != nil {
		return unsent(err)
	}
	defer e.calls.RUnlock()
	reader, ok := e.source.(family.ResourceReader)
	if !ok {
		return capability.Failed(capability.Unsent, diag.NotFound, "the source %q has no resources", id)
	}
	return e.send(ctx, run, func() capability.Result { return reader.ReadResource(ctx, run, uri, maxChars) })
}

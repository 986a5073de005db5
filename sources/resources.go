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
func (c *Catalog) ReadResource(ctx context.Context, id, uri string, maxChars int) (text core.ResourceText, err error) {
	if _, err := c.usable(ctx, id); err != nil {
		return text, err
	}
	if maxChars <= 0 {
		maxChars = resource.DefaultMaxChars
	}
	result := c.read(ctx, id, "", uri, maxChars)
	switch f := result.Error; {
	case f == nil:
		err = json.Unmarshal(result.Output, &text)
		return text, err
	case f.Code == diag.NotFound || f.Code == diag.TooLarge || f.Code == diag.InvalidParams:
		return text, diag.Errorf(f.Code, "%s", f.Message)
	case f.Code == diag.SourceUnavailable || f.Code == diag.AuthMissing:
		return text, &diag.Error{Code: diag.Unavailable, Message: f.Message, Diagnostics: []diag.Diagnostic{diag.Problem(f.Code, "", "%s", f.Message)}}
	}
	return text, diag.Errorf(diag.Unavailable, "%s", result.Error.Message)
}

func (c *Catalog) read(ctx context.Context, id, run, uri string, maxChars int) capability.Result {
	e, err := c.usable(ctx, id)
	if err != nil {
		return unsent(err)
	}
	reader, ok := e.source.(family.ResourceReader)
	if !ok {
		return capability.Failed(capability.Unsent, diag.NotFound, "the source %q has no resources", id)
	}
	return e.send(ctx, run, func() capability.Result { return reader.ReadResource(ctx, run, uri, maxChars) })
}

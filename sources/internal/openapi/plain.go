package openapi

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/web"
)

// plainSource is a source of the http family: an API without a document. Each call's input
// describes an API operation, which is then sent as a document's would be.
// It is safe for concurrent use.
type plainSource struct {
	*client
	// resolved expands the settings' variables at the first use.
	resolved func() (*plainAPI, error)
}

// plainAPI is an api without operations and schemes.
type plainAPI struct {
	*api
	// baseURL is nil for a source with "allow".
	baseURL *url.URL
}

// NewPlain makes a source of the http family. It checks the settings, and reaches nothing.
func NewPlain(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	var settings plainConfig
	problems := setup.Decode(&settings)
	if len(problems) == 0 {
		problems = settings.check(setup.Auth.Configured())
	}
	problems = append(problems, setup.Auth.Expect(auth.HTTP)...)
	if len(problems) > 0 {
		return nil, problems
	}

	s := &plainSource{resolved: sync.OnceValues(settings.resolve)}
	hideHost := config{targetConfig: settings.targetConfig}.hideHost
	if settings.BaseURL != "" {
		s.client = newClient(setup, &baseGuard{Transport: web.NewTransport(connectTimeout), source: s}, hideHost)
	} else {
		s.client = newClient(setup, newAllowList(settings.Allow), hideHost)
		s.hasManyHosts = true
	}
	return s, nil
}

// List returns a capability for each method.
func (s *plainSource) List(context.Context) (*capability.Listing, error) {
	a, err := s.resolved()
	if err != nil {
		return nil, err
	}
	if listing := a.refusedListing.Load(); listing != nil {
		return listing, nil
	}
	return &a.listing, nil
}

// Validate reports a setting whose variable is not set, or has a value that doesn't fit.
func (s *plainSource) Validate(context.Context) []diag.Diagnostic {
	_, err := s.resolved()
	if path := settings.PathOf(err); path != "" {
		return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, path, "%v", err)}
	}
	return nil
}

// Call sends the request that the input describes.
func (s *plainSource) Call(ctx context.Context, call capability.Call) capability.Result {
	ctx, release := s.untilClosed(ctx)
	defer release()
	a, err := s.resolved()
	if err != nil {
		return auth.Unsent(err)
	}
	if !slices.Contains(plainMethods, call.Capability) {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing,
			"an http source has no capability %q", call.Capability)
	}
	op, input, err := a.describe(strings.ToUpper(call.Capability), inputOf(call))
	if err != nil {
		return unsendable(err)
	}
	return s.call(ctx, a.api, op, call, input)
}

// plainMethods are the names of the capabilities, in the order of the listing.
var plainMethods = []string{"get", "head", "post", "put", "patch", "delete"}

// plainPurposes has words for each capability that a search may use.
var plainPurposes = map[string]string{
	"get":    "to fetch or download a URL, a web page or an API's data",
	"head":   "to read a URL's status and headers without its body",
	"post":   "to create something, submit a form, upload a file or call a webhook",
	"put":    "to replace something",
	"patch":  "to update a part of something",
	"delete": "to remove something",
}

// plainListing returns the capabilities. They don't name the source's address or hosts, so that
// a workflow can be bound to another source of the same sort without a change of its contracts.
func plainListing(hasBaseURL bool) capability.Listing {
	listing := capability.Listing{ErrorDataSchema: errorDataSchema()}
	for _, name := range plainMethods {
		method := strings.ToUpper(name)
		listing.Capabilities = append(listing.Capabilities, capability.Capability{
			Name:         name,
			Description:  "Send an HTTP " + method + " request, " + plainPurposes[name] + ".",
			InputSchema:  encode(plainInputSchema(method, hasBaseURL)),
			OutputSchema: encode(plainOutputSchema(method)),
			Idempotent:   slices.Contains(idempotentMethods, method),
			Lenient:      true,
		})
	}
	return listing
}

func plainInputSchema(method string, hasBaseURL bool) object {
	objectOf := func(values any, description string) object {
		return object{"type": "object", "additionalProperties": values, "description": description}
	}
	// x-wf-address makes the check look at the placeholders, and wf learn a shape for each address.
	address := func(description string) object {
		return object{"type": "string", "x-wf-address": true, "description": description}
	}
	scalar := object{"type": []string{"string", "number", "boolean"}}
	optionalScalar := object{"type": []string{"string", "number", "boolean", "null"}}

	fields := object{
		"url":    address(`A whole address. With "params", it may have {placeholders}.`),
		"params": objectOf(scalar, "The value of each {placeholder}. It is escaped, and stays one segment; {+name} keeps its slashes."),
		"query":  objectOf(object{}, "A list repeats its name, an object is sent as name[key], and null is left out."),
		"header": objectOf(optionalScalar, `Headers to send, but not Authorization: a credential goes in the source's "auth".`),
	}
	if method != http.MethodHead {
		fields[downloadField] = downloadSchema()
	}
	if !web.IsRead(method) {
		fields["body"] = object{"description": "Sent as JSON. A stored file is sent as it is, and so is a text with a content-type header."}
		fields["form"] = objectOf(object{}, "Sent URL-encoded. Give only one of body, form and multipart.")
		fields["multipart"] = objectOf(freeFieldSchema(),
			"Sent as multipart/form-data. An object is a stored file, or {text or base64, filename?, content_type?}.")
	}
	if !hasBaseURL {
		return closedObjectSchema(fields, []string{"url"})
	}
	fields["path"] = address(`What follows the source's base_url, such as /people/{id}. Give this or "url".`)
	return closedObjectSchema(fields, nil)
}

func plainOutputSchema(method string) object {
	b := outputBuilder{headerSchemas: object{}, hasEmptyReply: method == http.MethodHead}
	return b.outputSchema()
}

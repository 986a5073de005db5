package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

var (
	methods    = []string{"get", "head", "post", "put", "patch", "delete", "options", "trace", "query"}
	idempotent = []string{"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE", "QUERY"}
)

// api is a loaded spec. It doesn't hold on to the document.
type api struct {
	listing    capability.Listing
	operations map[string]*operation
	known      map[string]scheme
	// header is the source's own "headers".
	header http.Header
	// refused stands in for the listing while the API refuses the credential.
	refused atomic.Pointer[capability.Listing]
}

// importer makes an api from a document.
type importer struct {
	*api
	*document
	target
	requests, uploads, replies *converter
}

// entry is an operation as the document has it.
type entry struct {
	name, method, path string
	item, declared     object
}

func (e entry) String() string { return e.method + " " + e.path }

func importAPI(d *document, t target) (*api, error) {
	im := &importer{document: d, target: t, api: &api{operations: map[string]*operation{}, known: d.schemes(), header: t.headers}}
	if _, ok := im.known[t.SecurityScheme]; !ok && t.SecurityScheme != "" {
		return nil, mistake("security_scheme", "the spec has no security scheme %q that wf can use%s", t.SecurityScheme, diag.Hint(t.SecurityScheme, keys(im.known)))
	}
	relaxed := func(err error) { im.warn(diag.SchemaRelaxed, "any value is allowed where %v", err) }
	im.requests, im.uploads = newConverter(d, "readOnly", relaxed), newConverter(d, "readOnly", relaxed)
	im.replies, im.uploads.files = newConverter(d, "writeOnly", relaxed), true
	im.listing.Capabilities = []capability.Capability{}
	var homeless error
	for _, e := range im.named(im.entries()) {
		base, err := im.server(e)
		if err != nil {
			homeless = err
		} else {
			err = im.add(e, &operation{method: e.method, base: base, security: im.security(e.declared)})
		}
		if err != nil {
			im.warn(diag.CapabilityMissing, "%s (%s) is left out: %v", e.name, e, err)
		}
	}
	if len(im.operations) == 0 && homeless != nil {
		return nil, mistake("base_url", "%v", homeless)
	}
	return im.api, nil
}

func (im *importer) warn(code, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if !slices.ContainsFunc(im.listing.Diagnostics, func(d diag.Diagnostic) bool { return d.Message == message }) {
		im.listing.Diagnostics = append(im.listing.Diagnostics, diag.Warning(code, "", "%s", message))
	}
}

func (im *importer) entries() (all []entry) {
	paths := asObject(im.root["paths"])
	for _, path := range keys(paths) {
		if strings.HasPrefix(path, "x-") {
			continue
		}
		item, err := im.follow(paths[path])
		if err != nil {
			im.warn(diag.CapabilityMissing, "the operations of %s are left out: %v", path, err)
		}
		add := func(method string, v any) {
			if declared, err := im.follow(v); err != nil {
				im.warn(diag.CapabilityMissing, "%s %s is left out: %v", method, path, err)
			} else if declared != nil {
				all = append(all, entry{method: method, path: path, item: item, declared: declared})
			}
		}
		for _, method := range methods {
			add(strings.ToUpper(method), item[method])
		}
		more := asObject(item["additionalOperations"])
		for _, method := range keys(more) {
			add(method, more[method])
		}
	}
	return all
}

func (im *importer) add(e entry, op *operation) error {
	im.requests.used, im.uploads.used, im.replies.used = nil, nil, nil
	if op.method == http.MethodConnect {
		return errors.New("wf opens no tunnels")
	}
	// Documents add a fragment to have two operations at one address.
	template, _, _ := strings.Cut(e.path, "#")
	op.path, op.query, _ = strings.Cut("/"+strings.TrimPrefix(template, "/"), "?")
	input, inputs, err := im.input(e, op)
	if err != nil {
		return err
	}
	output, err := im.replies.output(op, e.declared)
	if err != nil {
		return err
	}
	c := capability.Capability{Name: e.name, Description: describe(e), Idempotent: slices.Contains(idempotent, op.method)}
	var inputCut, outputCut bool
	c.InputSchema, inputCut = inputs.standalone(input)
	c.OutputSchema, outputCut = im.replies.standalone(output)
	if inputCut || outputCut {
		im.warn(diag.SchemaRelaxed, "some operations reach more than %d KiB of schemas, and allow any value in their farthest parts", maxDefinitionBytes>>10)
	}
	im.operations[e.name], im.listing.Capabilities = op, append(im.listing.Capabilities, c)
	return nil
}

func describe(e entry) string {
	summary := strings.TrimSpace(cmp.Or(asText(e.declared["summary"]), asText(e.item["summary"])))
	description := strings.TrimSpace(asText(e.declared["description"]))
	address := e.String()
	if e.declared["deprecated"] == true {
		address += " (deprecated)"
	}
	parts := slices.Compact([]string{summary, description, address})
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

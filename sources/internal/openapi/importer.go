package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

var (
	// methodKeys are the keys of a path item that hold API operations, in the order of the listing.
	methodKeys        = []string{"get", "head", "post", "put", "patch", "delete", "options", "trace", "query"}
	idempotentMethods = []string{"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE", "QUERY"}
)

// importer makes an api from a document.
type importer struct {
	doc    *document
	config *resolvedConfig
	api    *api

	// One schema of the document converts differently in a request, in a multipart request
	// and in a reply, so each has a converter of its own.
	requestSchemas *converter
	uploadSchemas  *converter
	replySchemas   *converter
}

// specOperation is an API operation as the document declares it.
type specOperation struct {
	// name is the name of its capability, which assignNames sets.
	name   string
	method string
	path   string
	// pathItem is the object that holds it, whose parameters and servers it inherits.
	pathItem object
	fields   object
}

// String returns the method and the path, such as "GET /pets".
func (o specOperation) String() string { return o.method + " " + o.path }

// importAPI leaves out an API operation that it can't import, with a warning in the listing.
// It fails only where a setting is to blame.
func importAPI(doc *document, config *resolvedConfig) (*api, error) {
	im := newImporter(doc, config)
	if err := im.checkSecurityScheme(); err != nil {
		return nil, err
	}
	declared := im.declaredOperations()
	im.assignNames(declared)

	var noServer error
	for _, spec := range declared {
		baseURL, err := im.baseURL(spec)
		if err != nil {
			noServer = err
			im.warnLeftOut(spec, err)
			continue
		}
		if err := im.add(spec, baseURL); err != nil {
			im.warnLeftOut(spec, err)
		}
	}
	if len(im.api.operations) == 0 && noServer != nil {
		return nil, settingErrorf("base_url", "%v", noServer)
	}
	return im.api, nil
}

func newImporter(doc *document, config *resolvedConfig) *importer {
	im := &importer{
		doc:    doc,
		config: config,
		api: &api{
			listing:    capability.Listing{Capabilities: []capability.Capability{}},
			operations: map[string]*apiOperation{},
			schemes:    doc.securitySchemes(),
			headers:    config.headers,
		},
	}
	warnRelaxed := func(err error) { im.warn(diag.SchemaRelaxed, "any value is allowed where %v", err) }
	im.requestSchemas = newConverter(doc, forRequest, warnRelaxed)
	im.uploadSchemas = newConverter(doc, forUpload, warnRelaxed)
	im.replySchemas = newConverter(doc, forReply, warnRelaxed)
	return im
}

// warn adds a warning to the listing, unless it is there already. Many API operations can
// run into the same mistake.
func (im *importer) warn(code, format string, args ...any) {
	warning := diag.Warning(code, "", "%s", fmt.Sprintf(format, args...))
	isSame := func(other diag.Diagnostic) bool { return other.Message == warning.Message }
	listing := &im.api.listing
	if !slices.ContainsFunc(listing.Diagnostics, isSame) {
		listing.Diagnostics = append(listing.Diagnostics, warning)
	}
}

func (im *importer) warnLeftOut(spec specOperation, reason error) {
	im.warn(diag.CapabilityMissing, "%s (%s) is left out: %v", spec.name, spec, reason)
}

// declaredOperations returns the document's API operations, sorted by path.
func (im *importer) declaredOperations() []specOperation {
	var all []specOperation
	paths := asObject(im.doc.root["paths"])
	for _, path := range sortedKeys(paths) {
		if isExtension(path) {
			continue
		}
		pathItem, err := im.doc.follow(paths[path])
		if err != nil {
			im.warn(diag.CapabilityMissing, "the API operations of %s are left out: %v", path, err)
			continue
		}
		all = append(all, im.operationsAt(path, pathItem)...)
	}
	return all
}

func (im *importer) operationsAt(path string, pathItem object) []specOperation {
	var found []specOperation
	add := func(method string, declared any) {
		fields, err := im.doc.follow(declared)
		if err != nil {
			im.warn(diag.CapabilityMissing, "%s %s is left out: %v", method, path, err)
			return
		}
		if fields != nil {
			found = append(found, specOperation{method: method, path: path, pathItem: pathItem, fields: fields})
		}
	}
	for _, key := range methodKeys {
		add(strings.ToUpper(key), pathItem[key])
	}
	// OpenAPI 3.2 lists any other methods here, spelled as they are sent.
	additional := asObject(pathItem["additionalOperations"])
	for _, method := range sortedKeys(additional) {
		add(method, additional[method])
	}
	return found
}

// isExtension reports whether a key is a vendor's extension, which OpenAPI allows nearly anywhere.
func isExtension(key string) bool { return strings.HasPrefix(key, "x-") }

// add imports one API operation, and lists its capability.
func (im *importer) add(spec specOperation, baseURL *url.URL) error {
	if spec.method == http.MethodConnect {
		return errors.New("wf opens no tunnels")
	}
	op := &apiOperation{method: spec.method, baseURL: baseURL, security: im.security(spec)}
	op.path, op.query = splitTemplate(spec.path)

	// An API operation that was left out halfway may have left its definitions behind.
	im.requestSchemas.forgetUsed()
	im.uploadSchemas.forgetUsed()
	im.replySchemas.forgetUsed()

	input, inputConverter, err := im.importInput(spec, op)
	if err != nil {
		return err
	}
	output, err := im.importOutput(spec, op)
	if err != nil {
		return err
	}
	inputSchema, inputIsCut := inputConverter.standalone(input)
	outputSchema, outputIsCut := im.replySchemas.standalone(output)
	if inputIsCut || outputIsCut {
		im.warn(diag.SchemaRelaxed,
			"some API operations reach more than %d KiB of schemas, and allow any value in their farthest parts",
			maxDefinitionBytes>>10)
	}

	im.api.operations[spec.name] = op
	im.api.listing.Capabilities = append(im.api.listing.Capabilities, capability.Capability{
		Name:         spec.name,
		Description:  spec.description(),
		InputSchema:  inputSchema,
		OutputSchema: outputSchema,
		Idempotent:   slices.Contains(idempotentMethods, spec.method),
	})
	return nil
}

// splitTemplate splits a key of "paths" into a path, which starts with a slash, and a query.
// It drops a fragment, which documents add to have two API operations at one address.
func splitTemplate(template string) (path, query string) {
	template, _, _ = strings.Cut(template, "#")
	path, query, _ = strings.Cut(template, "?")
	return "/" + strings.TrimPrefix(path, "/"), query
}

// description returns the capability's description: a paragraph each for the summary, the
// description and the address.
func (o specOperation) description() string {
	summary := strings.TrimSpace(cmp.Or(asText(o.fields["summary"]), asText(o.pathItem["summary"])))
	description := strings.TrimSpace(asText(o.fields["description"]))
	address := o.String()
	if o.fields["deprecated"] == true {
		address += " (deprecated)"
	}
	// Many documents repeat the summary as the description.
	paragraphs := slices.Compact([]string{summary, description, address})
	return joinNonEmpty("\n\n", paragraphs...)
}

// joinNonEmpty joins the parts that are not empty. It overwrites the slice that it is given.
func joinNonEmpty(separator string, parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return strings.Join(parts, separator)
}

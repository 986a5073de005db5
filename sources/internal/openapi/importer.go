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
	"github.com/wf/wf/sources/internal/settings"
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
	// warnings has no message twice.
	warnings []diag.Diagnostic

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
	// position is its place among the API operations at its path.
	position int
	// pathItem is the object that holds it, whose parameters and servers it inherits.
	pathItem object
	fields   object
}

// String returns the method and the path, such as "GET /pets".
func (o specOperation) String() string { return o.method + " " + o.path }

// importAPI makes the index of a document: all but the schemas. It leaves out an API operation that
// it can't import, with a warning in the listing. It fails only where a setting is to blame.
func importAPI(doc *document, config *resolvedConfig) (*api, error) {
	defer doc.release()
	im := newImporter(doc, config)
	im.api.schemas = newSchemaBuilder(im)
	if err := im.checkSecurityScheme(); err != nil {
		return nil, err
	}
	im.api.login = im.loginEndpoints()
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
		return nil, settings.Errorf("/base_url", "%v", noServer)
	}
	im.api.listing.Diagnostics = im.warnings

	areInside, mayClash := doc.surveyRefs()
	im.api.schemas.dependsOnOrder = mayClash
	if !areInside {
		// Other files are read now, so that a later edit can't show, and a broken $ref is named at once.
		im.api.checkSchemas()
	}
	return im.api, nil
}

func newImporter(doc *document, config *resolvedConfig) *importer {
	im := &importer{
		doc:    doc,
		config: config,
		api: &api{
			listing:    capability.Listing{Capabilities: []capability.Capability{}, ErrorDataSchema: errorDataSchema()},
			operations: map[string]*apiOperation{},
			schemes:    doc.securitySchemes(),
			headers:    config.headers,
		},
	}
	im.requestSchemas = &converter{doc: doc, use: forRequest, isOutline: true}
	im.uploadSchemas = &converter{doc: doc, use: forUpload, isOutline: true}
	im.replySchemas = &converter{doc: doc, use: forReply, isOutline: true}
	return im
}

// warn adds a warning, unless it is there already. Many API operations can run into the same mistake.
func (im *importer) warn(code, format string, args ...any) {
	im.warnings = diag.AppendNew(im.warnings, diag.Warning(code, "", "%s", fmt.Sprintf(format, args...)))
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
			spec := specOperation{method: method, path: path, position: len(found), pathItem: pathItem, fields: fields}
			found = append(found, spec)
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

// operationAt finds an API operation of declaredOperations again.
func (im *importer) operationAt(address specOperation) specOperation {
	pathItem, _ := im.doc.follow(asObject(im.doc.root["paths"])[address.path])
	spec := im.operationsAt(address.path, pathItem)[address.position]
	spec.name = address.name
	return spec
}

// isExtension reports whether a key is a vendor's extension, which OpenAPI allows nearly anywhere.
func isExtension(key string) bool { return strings.HasPrefix(key, "x-") }

// add imports one API operation, and lists its capability.
func (im *importer) add(spec specOperation, baseURL *url.URL) error {
	if spec.method == http.MethodConnect {
		return errors.New("wf opens no tunnels")
	}
	buildSchemas := im.api.schemas.add(spec)
	op := im.newOperation(spec)
	op.baseURL = baseURL
	input, _, err := im.importInput(spec, op)
	if err != nil {
		return err
	}
	if _, err := im.importOutput(spec, op); err != nil {
		return err
	}

	im.api.operations[spec.name] = op
	im.api.listing.Capabilities = append(im.api.listing.Capabilities, capability.Capability{
		Name:        spec.name,
		Description: spec.description(),
		Deferred:    &capability.Deferred{InputFields: searchedFields(input), Build: buildSchemas},
		Idempotent:  slices.Contains(idempotentMethods, spec.method),
		Lenient:     !im.config.strict,
	})
	return nil
}

// newOperation returns what importInput and importOutput go on to fill.
func (im *importer) newOperation(spec specOperation) *apiOperation {
	op := &apiOperation{method: spec.method, security: im.security(spec)}
	op.path, op.query = splitTemplate(spec.path)
	return op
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

package openapi

import (
	"crypto/sha256"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
)

// api is a loaded spec. Of what a call reads, only refusedListing changes after the import, so
// calls share an api without a lock.
type api struct {
	// listing defers its schemas, which schemas builds.
	listing capability.Listing
	schemas *schemaBuilder
	// digest is that of the spec, with its overlay and the files that it refers to.
	digest [sha256.Size]byte
	// operations has the API operations by the names of their capabilities.
	operations map[string]*apiOperation
	// schemes has the spec's security schemes that wf can use, by id.
	schemes map[string]scheme
	// login is the spec's OAuth flow for wf auth login.
	login auth.Endpoints
	// headers is the source's "headers" setting, which every request carries.
	headers http.Header
	// refusedListing is the listing with a warning added. It is set while the API refuses the credential.
	refusedListing atomic.Pointer[capability.Listing]
}

// checkSchemas builds every schema, and adds the warnings to the listing, which must not be shared yet.
func (a *api) checkSchemas() {
	a.listing.Diagnostics = diag.AppendNew(a.listing.Diagnostics, a.schemas.check()...)
}

// apiOperation is all that a call needs to know about one API operation.
type apiOperation struct {
	method  string
	baseURL *url.URL
	// path and query are templates with {placeholders}. Few documents put a query in a path.
	path       string
	query      string
	parameters []parameter
	// bodies has the ways to send a body, in order of preference. It is empty if the API operation takes none.
	bodies []*requestBody
	// bodyField is what errors call the body. Empty means "body".
	bodyField string
	replies   replies
	security  security
	// token is nil unless a parameter is the credential.
	token *tokenParameter
}

package openapi

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/sources/internal/web"
)

// baseURL returns the address that an API operation's path is added to. The base_url setting
// wins over the document. A relative server is resolved against spec_url, if there is one.
func (im *importer) baseURL(spec specOperation) (*url.URL, error) {
	if im.config.baseURL != nil {
		return im.config.baseURL, nil
	}
	written := im.doc.firstServer(spec)
	address := written
	if im.config.specURL != nil {
		if relative, err := url.Parse(cmp.Or(written, "/")); err == nil {
			address = im.config.specURL.ResolveReference(relative).String()
		}
	}
	baseURL, err := web.ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf(
			`the spec names no absolute URL for its server (it has %q), so the source needs a "base_url"`, written)
	}
	return baseURL, nil
}

// firstServer returns the first server of the API operation, else of its path, else of the
// document. Variables are replaced by their defaults. It returns "" if there is no server.
func (d *document) firstServer(spec specOperation) string {
	if d.isSwagger {
		return d.swaggerServer()
	}
	servers := slices.Concat(asList(spec.fields["servers"]), asList(spec.pathItem["servers"]), asList(d.root["servers"]))
	if len(servers) == 0 {
		return ""
	}
	server := asObject(servers[0])
	variables := asObject(server["variables"])
	return placeholderPattern().ReplaceAllStringFunc(asText(server["url"]), func(placeholder string) string {
		variable := asObject(variables[strings.Trim(placeholder, "{}")])
		if variable["default"] == nil {
			return placeholder
		}
		return plainText(variable["default"])
	})
}

// swaggerServer puts together the address of a Swagger 2.0 server, and prefers https. Where the
// document leaves out the host or the scheme, the address is relative to the document's own.
// A file has no scheme of its own, so it gets https.
func (d *document) swaggerServer() string {
	host := asText(d.root["host"])
	path := cmp.Or(asText(d.root["basePath"]), "/")
	schemes := asList(d.root["schemes"])
	isFile := d.readFile != nil
	switch {
	case host == "":
		return path
	case slices.Contains(schemes, any("https")), schemes == nil && isFile:
		return "https://" + host + path
	case slices.Contains(schemes, any("http")):
		return "http://" + host + path
	}
	return "//" + host + path
}

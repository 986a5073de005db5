package openapi

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/sources/internal/web"
)

// server returns the address that an operation's path is added to.
func (im *importer) server(e entry) (*url.URL, error) {
	if im.base != nil {
		return im.base, nil
	}
	written := im.firstServer(e)
	address := written
	if relative, err := url.Parse(cmp.Or(written, "/")); err == nil && im.specURL != nil {
		address = im.specURL.ResolveReference(relative).String()
	}
	base, err := web.ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf(`the spec names no whole address for its server (it has %q), so the source needs a "base_url"`, written)
	}
	return base, nil
}

func (d *document) firstServer(e entry) string {
	if d.swagger {
		return d.swaggerServer()
	}
	servers := slices.Concat(asList(e.declared["servers"]), asList(e.item["servers"]), asList(d.root["servers"]), []any{nil})
	first := asObject(servers[0])
	return placeholder().ReplaceAllStringFunc(asText(first["url"]), func(variable string) string {
		if fallback := asObject(asObject(first["variables"])[strings.Trim(variable, "{}")])["default"]; fallback != nil {
			return plain(fallback)
		}
		return variable
	})
}

// swaggerServer prefers https. What the document leaves out is that of its own address.
func (d *document) swaggerServer() string {
	host, path := asText(d.root["host"]), cmp.Or(asText(d.root["basePath"]), "/")
	switch schemes := asList(d.root["schemes"]); {
	case host == "":
		return path
	case slices.Contains(schemes, any("https")), schemes == nil && d.read != nil:
		return "https://" + host + path
	case slices.Contains(schemes, any("http")):
		return "http://" + host + path
	}
	return "//" + host + path
}

package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/internal/lazy"
	"github.com/wf/wf/sources/internal/web"
)

var (
	// linkPattern matches one link of a Link header (RFC 8288): its target, and its parameters.
	// A comma ends the link unless it is in the target or in quotes.
	linkPattern = lazy.Regexp(`<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^",<])*)`)
	// linkParameterPattern matches a parameter's name, and its value with any quotes.
	linkParameterPattern = lazy.Regexp(`;\s*([^\s=;]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*)`)
)

// linksSchema returns the schema of output.links. Its x-wf-links tells the check that the
// capability takes one of them as the "url" of a next page.
func linksSchema() object {
	return object{"type": "object", "additionalProperties": typeSchema("string"), "x-wf-links": true}
}

// links returns output.links: the whole address of each relation in the lines of a Link header.
// The first link of a relation counts, and one that is malformed is left out.
func (x *exchange) links(lines []string) map[string]string {
	links := map[string]string{}
	for _, link := range linkPattern().FindAllStringSubmatch(strings.Join(lines, ","), -1) {
		target, err := x.url.Parse(strings.TrimSpace(link[1]))
		if err != nil {
			continue
		}
		// A link may repeat the credential, which the next request gets anyway.
		target.RawQuery = withoutNames(target.RawQuery, x.secrets.query)
		target.User = nil
		for _, relation := range relationsOf(link[2]) {
			if links[relation] == "" {
				links[relation] = target.String()
			}
		}
	}
	return links
}

// relationsOf returns the words of the first "rel" among a link's parameters, in lower case.
func relationsOf(parameters string) []string {
	for _, parameter := range linkParameterPattern().FindAllStringSubmatch(parameters, -1) {
		if strings.EqualFold(parameter[1], "rel") {
			return strings.Fields(strings.ToLower(strings.Trim(parameter[2], `"`)))
		}
	}
	return nil
}

// parseInputURL reads an input's "url". It escapes only what can't be sent, such as a space,
// because the address may be signed.
func parseInputURL(text string) (*url.URL, error) {
	address, err := web.ParseURL(text)
	if err != nil {
		return nil, fmt.Errorf("url %w", err)
	}
	if address.User != nil {
		return nil, errors.New(`url can't have a user or a password; a credential goes in the source's "auth"`)
	}
	address.RawQuery = escapeExcept(address.RawQuery, "%:/?@!$&'()*+,;=[]")
	return address, nil
}

// at returns a copy of an API operation that goes to a page's "url", in place of its path and query.
func (op *apiOperation) at(text string) (*apiOperation, error) {
	address, err := parseInputURL(text)
	if err != nil {
		return nil, err
	}
	if err := checkUnderBase(address, op.baseURL); err != nil {
		return nil, err
	}
	isInAddress := func(p parameter) bool { return p.in == inPath || p.in == inQuery }
	moved := *op
	moved.baseURL = address
	moved.path = ""
	moved.query = ""
	moved.parameters = slices.DeleteFunc(slices.Clone(op.parameters), isInAddress)
	return &moved, nil
}

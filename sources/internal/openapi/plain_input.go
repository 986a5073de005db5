package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/sources/internal/upload"
)

// describe returns the API operation that an http source's input describes, and the input
// that this API operation takes.
func (a *plainAPI) describe(method string, given object) (*apiOperation, object, error) {
	op := &apiOperation{method: method, baseURL: a.baseURL}
	op.replies.accept = []string{"*/*"}
	input := object{inPath: given["params"], inQuery: given["query"], inHeader: given["header"], downloadField: given[downloadField]}

	if err := describeParams(op, given); err != nil {
		return nil, nil, err
	}
	if err := describeAddress(op, given); err != nil {
		return nil, nil, err
	}
	describeQuery(op, asObject(given["query"]))
	op.query = withoutReplaced(op.query, asObject(given["query"]))
	if op.baseURL != a.baseURL { // It is the input's "url". The source's own query stays.
		op.baseURL.RawQuery = withoutReplaced(op.baseURL.RawQuery, asObject(given["query"]))
	}
	if err := describeBody(op, given, input); err != nil {
		return nil, nil, err
	}
	return op, input, nil
}

// describeAddress sets the base and the templates of op. Without a path and a url, the address
// is base_url itself.
func describeAddress(op *apiOperation, given object) error {
	path := asText(given["path"])
	address, hasURL := given["url"].(string)
	switch {
	case hasURL && given["path"] != nil:
		return errors.New(`give either "path" or "url", not both`)
	case hasURL:
		return describeURL(op, address, asObject(given["params"]))
	case op.baseURL == nil:
		return errors.New(`the source has no "base_url", so the input needs a "url"`)
	case strings.HasPrefix(path, "http://"), strings.HasPrefix(path, "https://"):
		return errors.New(`"path" is what follows base_url; a whole address goes in "url"`)
	case path == "":
		return nil
	}
	op.path, op.query = splitTemplate(path)
	return nil
}

// describeURL takes an address without params as it is, since it may be data that has braces in it.
func describeURL(op *apiOperation, address string, params object) (err error) {
	if len(params) > 0 {
		_, afterScheme, _ := strings.Cut(address, "://")
		if end := strings.IndexAny(afterScheme, "/?#"); end >= 0 {
			op.path, op.query = splitTemplate(afterScheme[end:])
			address = strings.TrimSuffix(address, afterScheme[end:])
		}
		// A host can't have an escape, so a value with a "/" or an "@" makes the address invalid.
		address = placeholderPattern().ReplaceAllStringFunc(address, func(placeholder string) string {
			text := op.expand(placeholder, object{inPath: params})
			return strings.ReplaceAll(text, "/", "%2F") // {+name} has kept them.
		})
	}
	op.baseURL, err = parseInputURL(address)
	return err
}

// describeParams adds a parameter for each placeholder. Params and placeholders must match,
// because other clients use the word "params" for the query.
func describeParams(op *apiOperation, given object) error {
	params := asObject(given["params"])
	template := asText(given["path"])
	if len(params) > 0 {
		template += asText(given["url"])
	}
	var names []string
	for _, match := range placeholderPattern().FindAllStringSubmatch(template, -1) {
		name := nameIn(match[1])
		if params[name] == nil {
			return fmt.Errorf(`the address has %s, and "params" has no %q`, match[0], name)
		}
		names = append(names, name)
		p := parameter{in: inPath, name: name, style: style{name: "simple"}}
		p.setPlaceholder(match[1])
		op.parameters = append(op.parameters, p)
	}
	for _, name := range sortedKeys(params) {
		if !slices.Contains(names, name) {
			return fmt.Errorf(`params.%s fills no {%[1]s} in the address; a query parameter goes in "query"`, name)
		}
	}
	return nil
}

func describeQuery(op *apiOperation, query object) {
	for _, name := range sortedKeys(query) {
		p := parameter{in: inQuery, name: name, style: style{name: "form", explode: true}}
		if asObject(query[name]) != nil {
			p.style.name = "deepObject"
		}
		op.parameters = append(op.parameters, p)
	}
}

// withoutReplaced takes out of an address's query the parameters that the input's "query" gives anew.
func withoutReplaced(written string, query object) string {
	isReplaced := func(pair string) bool {
		escaped, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped) // A name with a broken escape matches none.
		outer, key, _ := strings.Cut(strings.TrimSuffix(name, "]"), "[")
		return query[name] != nil || asObject(query[outer])[key] != nil
	}
	return strings.Join(slices.DeleteFunc(strings.Split(written, "&"), isReplaced), "&")
}

// describeBody sets the body of op and of its input, from the one field that gives it.
func describeBody(op *apiOperation, given, input object) (err error) {
	isAbsent := func(field string) bool {
		_, isGiven := given[field]
		return !isGiven
	}
	fields := slices.DeleteFunc([]string{"body", "form", "multipart"}, isAbsent)
	if len(fields) == 0 {
		return nil
	}
	if len(fields) > 1 {
		return fmt.Errorf(`give only one of "body", "form" and "multipart", not %q and %q`, fields[0], fields[1])
	}

	contentType := contentTypeIn(asObject(given["header"]))
	isJSONOrText := contentType == "" || formatOf(contentType) == formatJSON || isJSONString(given["body"])
	if !isJSONOrText {
		decodeBody(given)
	}
	value := given[fields[0]]
	input["body"] = value
	op.bodyField = fields[0]
	var body *requestBody
	switch fields[0] {
	case "form":
		body = formBody(asObject(value))
	case "multipart":
		body = &requestBody{format: formatMultipart, contentType: typeMultipart, hasFreeFields: true}
	default:
		body, err = plainBody(value, contentType)
	}
	op.bodies = []*requestBody{body}
	return err
}

// formBody writes a form as a query is written.
func formBody(form object) *requestBody {
	body := &requestBody{format: formatForm, contentType: typeForm, fields: map[string]formField{}}
	for name, value := range form {
		if asObject(value) != nil {
			body.fields[name] = formField{style: &style{name: "deepObject"}}
		}
	}
	return body
}

// plainBody says how "body" is sent, given the input's Content-Type, which may be empty.
func plainBody(value any, contentType string) (*requestBody, error) {
	switch {
	case upload.IsStored(value):
		return &requestBody{format: formatBinary, contentType: typeBytes}, nil
	case contentType == "":
		return &requestBody{format: formatJSON, contentType: typeJSON}, nil
	case isJSONString(value):
		return &requestBody{format: formatText, contentType: contentType}, nil
	case formatOf(contentType) == formatJSON:
		return &requestBody{format: formatJSON, contentType: contentType}, nil
	case hasFileContent(value):
		return &requestBody{format: formatBinary, contentType: contentType}, nil
	}
	return nil, fmt.Errorf(
		`with the content-type %q, "body" must be a text or a file; fields go in "form" or "multipart"`, contentType)
}

func contentTypeIn(header object) string {
	for _, name := range sortedKeys(header) {
		if strings.EqualFold(name, "Content-Type") {
			return asText(header[name])
		}
	}
	return ""
}

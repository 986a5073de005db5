package std

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/wf/wf/core/diag"
)

// maxXMLDepth keeps a value within the default max_depth, even with a list at each level.
const maxXMLDepth = 90

// xmlElement is an element of a document. Names have their prefix as written, such as "dc:date".
type xmlElement struct {
	name       string
	attributes []xml.Attr
	children   []*xmlElement
	// text is the element's own, without that of its children.
	text []byte
	// inner is the source between its tags.
	inner string
}

func qualifiedName(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

// xmlReader builds the tree of one document.
type xmlReader struct {
	source  string
	decoder *xml.Decoder
	// open holds the document, and then each element that has not ended. starts has where their content begins.
	open   []*xmlElement
	starts []int64
	nodes  int
}

// readXML returns the root element. With lenient it takes HTML's entities and a bare "&", as feeds have them.
// It never expands an entity that the document declares, and never loads another file.
func readXML(text string, lenient bool) (*xmlElement, error) {
	text, err := checkMarkup(text)
	if err != nil {
		return nil, err
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if lenient {
		decoder.Strict = false
		decoder.Entity = xml.HTMLEntity
	}
	document := &xmlElement{}
	r := xmlReader{source: text, decoder: decoder, open: []*xmlElement{document}}
	err = r.readAll()
	if _, isLimit := errors.AsType[*diag.Error](err); isLimit {
		return nil, err
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = errors.New(syntax.Msg)
	}
	if err != nil {
		line, column := position(text, int(decoder.InputOffset()))
		return nil, fmt.Errorf("the text can't be read as XML: line %d, column %d: %.300s", line, column, err.Error())
	}
	return document.children[0], nil
}

func (r *xmlReader) readAll() error {
	for {
		offset := r.decoder.InputOffset()
		// RawToken keeps the prefixes, and leaves the matching of tags to its caller.
		token, err := r.decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return r.checkEnd()
		}
		if err != nil {
			return err
		}
		if err := r.add(token, offset); err != nil {
			return err
		}
	}
}

// add takes the token that begins at offset.
func (r *xmlReader) add(token xml.Token, offset int64) error {
	current := r.open[len(r.open)-1]
	isOutside := len(r.open) == 1
	switch token := token.(type) {
	case xml.StartElement:
		if isOutside && len(current.children) > 0 {
			return fmt.Errorf("<%s> is a second root element", qualifiedName(token.Name))
		}
		return r.start(current, token)
	case xml.EndElement:
		name := qualifiedName(token.Name)
		if isOutside {
			return fmt.Errorf("</%s> closes nothing", name)
		}
		if name != current.name {
			return fmt.Errorf("<%s> is closed by </%s>", current.name, name)
		}
		current.inner = r.source[r.starts[len(r.starts)-1]:offset]
		r.open = r.open[:len(r.open)-1]
		r.starts = r.starts[:len(r.starts)-1]
	case xml.CharData:
		if isOutside && len(bytes.TrimSpace(token)) > 0 {
			return errors.New("there is text outside the root element")
		}
		current.text = append(current.text, token...)
	case xml.Directive:
		if bytes.Contains(token, []byte("<!ENTITY")) {
			return errors.New("it declares entities, which wf doesn't expand")
		}
		if bytes.HasPrefix(bytes.ToLower(token), []byte("doctype html")) && !r.decoder.Strict {
			return errors.New("it is a web page, which parse_html reads")
		}
	}
	return nil
}

func (r *xmlReader) start(parent *xmlElement, token xml.StartElement) error {
	if len(r.open) > maxXMLDepth {
		return diag.Errorf(diag.TooLarge, "elements are nested more than %d deep", maxXMLDepth)
	}
	r.nodes += 1 + len(token.Attr)
	if r.nodes > maxMarkupNodes {
		return tooManyNodes()
	}
	element := &xmlElement{name: qualifiedName(token.Name), attributes: token.Attr}
	parent.children = append(parent.children, element)
	r.open = append(r.open, element)
	r.starts = append(r.starts, r.decoder.InputOffset())
	return nil
}

func (r *xmlReader) checkEnd() error {
	if len(r.open) > 1 {
		return fmt.Errorf("it ends before <%s> is closed, and may be cut off", r.open[len(r.open)-1].name)
	}
	if len(r.open[0].children) == 0 {
		return errors.New("it has no element")
	}
	return nil
}

// child returns the first child of that name, or an empty element.
func (e *xmlElement) child(name string) *xmlElement {
	for _, child := range e.children {
		if child.name == name {
			return child
		}
	}
	return &xmlElement{}
}

// attribute returns "" for one that is absent.
func (e *xmlElement) attribute(name string) string {
	for _, attribute := range e.attributes {
		if qualifiedName(attribute.Name) == name {
			return attribute.Value
		}
	}
	return ""
}

func (e *xmlElement) trimmedText() string { return string(bytes.TrimSpace(e.text)) }

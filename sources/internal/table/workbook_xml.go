package table

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/wf/wf/internal/lazy"
)

// xmlPart streams the elements of a large part. It uses raw tokens, which take half the time of decoding into structs.
type xmlPart struct {
	decoder *xml.Decoder
	input   *rowLimiter
	// depth counts the open elements, since raw tokens are not checked for that.
	depth int
}

// token returns io.EOF only after a complete document. The archive's checksum has then been verified.
func (p *xmlPart) token() (xml.Token, error) {
	token, err := p.decoder.RawToken()
	if errors.Is(err, io.EOF) && p.depth == 0 {
		return nil, io.EOF
	}
	if err != nil {
		return nil, damaged(err)
	}
	switch token.(type) {
	case xml.StartElement:
		p.depth++
	case xml.EndElement:
		p.depth--
	}
	return token, nil
}

// find moves into the next element of a name, or returns io.EOF. Each such element may have up to maxRowBytes.
func (p *xmlPart) find(name string) (xml.StartElement, error) {
	for {
		p.input.startRow()
		token, err := p.token()
		if err != nil {
			return xml.StartElement{}, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			return start, nil
		}
	}
}

// eachChild calls visit inside each child of the current element, and then leaves that element.
// What visit leaves unread of a child is skipped.
func (p *xmlPart) eachChild(visit func(xml.StartElement) error) error {
	for own := p.depth; p.depth >= own; {
		token, err := p.token()
		if err != nil {
			return err
		}
		if child, ok := token.(xml.StartElement); ok && p.depth == own+1 {
			if err := visit(child); err != nil {
				return err
			}
		}
	}
	return nil
}

// text returns the text of the current element, and leaves it.
func (p *xmlPart) text() (string, error) {
	var text strings.Builder
	for own := p.depth; p.depth >= own; {
		token, err := p.token()
		if err != nil {
			return "", err
		}
		if data, ok := token.(xml.CharData); ok {
			text.Write(data)
		}
	}
	return text.String(), nil
}

// richText returns a cell's text, which may be in runs of different fonts. It leaves out phonetic guides.
func (p *xmlPart) richText() (string, error) {
	var all strings.Builder
	addText := func(element xml.StartElement) error {
		if element.Name.Local != "t" {
			return nil
		}
		text, err := p.text()
		all.WriteString(text)
		return err
	}
	err := p.eachChild(func(child xml.StartElement) error {
		if child.Name.Local == "r" {
			return p.eachChild(addText)
		}
		return addText(child)
	})
	return unescapeText(all.String()), err
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// escapePattern matches how a workbook writes a character that XML can't hold, such as _x0007_.
var escapePattern = lazy.Regexp(`_x[0-9A-Fa-f]{4}_`)

func unescapeText(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapePattern().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

// escapeText returns a cell's text as the content of an XML element.
func escapeText(text string) string {
	var escaped strings.Builder
	for i, r := range text {
		// The underscore that would end it may also be the start of the next character's escape.
		looksEscaped := r == '_' && escapePattern().MatchString(text[i:min(i+len("_x0000"), len(text))]+"_")
		isForbidden := r < ' ' && r != '\t' && r != '\n' || r == 0xFFFE || r == 0xFFFF
		switch {
		case looksEscaped || isForbidden:
			fmt.Fprintf(&escaped, "_x%04X_", r)
		case r == '&' || r == '<' || r == '>':
			fmt.Fprintf(&escaped, "&#%d;", r)
		default:
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

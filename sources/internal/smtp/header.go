package smtp

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// fold continues a header on the next line.
	fold = "\r\n "
	// maxValueBytes keeps a header's line, with its name, under the 998 bytes of RFC 5322.
	maxValueBytes = 900
	// wordBytes is how much text one encoded word holds, which keeps its line under the 76 bytes of RFC 2047.
	wordBytes = 39
)

// writeHeaders writes headers whose values are encoded already, and the empty line after them.
func writeHeaders(out *bytes.Buffer, header textproto.MIMEHeader) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		fmt.Fprintf(out, "%s: %s\r\n", name, header.Get(name))
	}
	out.WriteString("\r\n")
}

// parseAddress takes exactly one address, so that a name which is put into it can't add a
// recipient. Its error continues a sentence that starts with the text.
func parseAddress(text string) (*mail.Address, error) {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return nil, errors.New("has a line break or a control character")
	}
	address, err := mail.ParseAddress(text)
	if err != nil {
		return nil, errors.New(`is not one address, such as ada@example.com or "Lovelace, Ada" <ada@example.com>`)
	}
	address.Name = oneLine(address.Name) // An encoded word may have held a line break.
	if len(address.String()) > maxValueBytes {
		return nil, errors.New("is too long for an address")
	}
	return address, nil
}

// bareAddress returns an address without its name and brackets, and with the quotes that it needs.
func bareAddress(address *mail.Address) string {
	bracketed := (&mail.Address{Address: address.Address}).String()
	return bracketed[1 : len(bracketed)-1]
}

// encodeText returns a header's value that reads as the text, on one line. Unlike
// mime.WordEncoder, it also encodes ASCII that is too long or that looks like an encoded word.
func encodeText(text string) string {
	text = oneLine(text)
	if isASCII(text) && len(text) <= maxValueBytes && !strings.Contains(text, "=?") {
		return text
	}
	var words []string
	for text != "" {
		end := min(wordBytes, len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(text[:end]))+"?=")
		text = text[end:]
	}
	return strings.Join(words, fold)
}

// oneLine puts a space in the place of each run of line breaks and control characters.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

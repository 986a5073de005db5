package public

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/internal/lazy"
)

// fieldsByPath has each field that was read, by the JSON Pointer of its value.
type fieldsByPath map[string]*field

// read returns a field's value, or nil to leave it out. It notes the mistakes that need no validator.
func (f *field) read(path string, seen fieldsByPath) any {
	seen[path] = f
	var v any
	switch f.Control {
	case groupControl:
		v = f.readGroup(path, seen)
	case listControl:
		v = f.readRows(path, seen)
	default:
		v = f.readControl()
	}
	switch {
	case v != nil || f.Mistake != "":
		return v
	case f.Needed && f.Control == checkboxControl:
		f.Mistake = "Tick this box to go on."
		return nil
	case f.Needed:
		f.Mistake = "This is needed."
		return nil
	case f.Control == textControl && f.InputType() == "" && f.shape.values["default"] != nil:
		return "" // The person has removed the default, which would come back for a field that is left out.
	case f.required || f.shape.values["default"] != nil:
		return f.emptyValue()
	}
	return nil
}

// emptyValue returns the value that an empty control stands for, or nil if there is none.
func (f *field) emptyValue() any {
	minItems, _ := f.shape.number("minItems")
	minProperties, _ := f.shape.number("minProperties")
	switch {
	case f.shape.nullable:
		return json.RawMessage("null")
	case f.Control == checkboxControl && f.shape.choices == nil:
		return false
	case f.shape.kind == "array" && minItems == 0:
		return []any{}
	case f.shape.kind == "object" && f.Control == jsonControl && minProperties == 0:
		return object{}
	}
	return nil
}

// isUntouched reports whether a field holds nothing but the defaults of its schema.
func (f *field) isUntouched() bool {
	for inner := range f.all {
		isDefault := slices.Equal(inner.Texts, inner.textsOf(inner.shape.values["default"]))
		saysSomething := strings.TrimSpace(inner.Text()) != "" || inner.Control == checkboxControl
		if saysSomething && !isDefault || len(inner.Files) > 0 || inner.Mistake != "" {
			return false
		}
	}
	return true
}

func (f *field) readGroup(path string, seen fieldsByPath) any {
	if !f.Needed && f.isUntouched() {
		return nil
	}
	var value object
	for _, inner := range f.Fields {
		if v := inner.read(string(jsontext.Pointer(path).AppendToken(inner.key)), seen); v != nil {
			value.set(inner.key, v)
		}
	}
	return value
}

// readRows leaves the empty rows out, which is how a person removes one.
// It finds a repeated row itself, since the validator would count from 0, and without the empty rows.
func (f *field) readRows(path string, seen fieldsByPath) any {
	var items []any
	labels := map[string]string{} // It has the label of each item's row, by the item's JSON.
	for _, row := range f.Fields {
		if row.isUntouched() {
			continue
		}
		item := row.read(path+"/"+strconv.Itoa(len(items)), seen)
		items = append(items, item)
		if item == nil || !get[bool](f.shape.object, "uniqueItems") {
			continue
		}
		written := encode(item, "")
		if earlier, isRepeated := labels[written]; isRepeated {
			f.Mistake = cmp.Or(f.Mistake, fmt.Sprintf("%s and %s are the same. Each must differ.", earlier, row.Label))
		}
		labels[written] = row.Label
	}
	if items == nil {
		return nil
	}
	return items
}

func (f *field) readControl() any {
	switch f.Control {
	case fileControl, filesControl:
		return f.readFiles()
	case menuControl, choicesControl:
		return f.readChosen()
	}
	text := strings.TrimSpace(f.Text())
	switch {
	case text == "":
		return nil
	case f.Control == checkboxControl:
		return true
	case f.Control == numberControl:
		return f.readNumber(text)
	case f.Control == jsonControl:
		return f.readJSON(text)
	case f.isDateTime():
		return readDateTime(text)
	case f.InputType() == "password":
		return f.Text()
	}
	return text // A phone's keyboard ends a word with a space.
}

func (f *field) readFiles() any {
	if len(f.Files) == 0 {
		return nil
	}
	if f.Control == fileControl {
		return f.Files[0]
	}
	return f.Files
}

func (f *field) readChosen() any {
	var chosen []any
	for _, option := range f.Options {
		if option.Chosen {
			chosen = append(chosen, json.RawMessage(option.Value))
		}
	}
	if chosen == nil {
		return nil
	}
	if f.Control == menuControl {
		return chosen[0]
	}
	return chosen
}

// decimalNumber has no comma, which separates thousands for some people and decimals for others.
var decimalNumber = lazy.Regexp(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// groupedNumber matches what is a thousand times as much to those who write a point between thousands.
var groupedNumber = lazy.Regexp(`^[-+]?[1-9]\d{0,2}\.\d{3}$`)

func (f *field) readNumber(text string) any {
	const maxExactInteger = 1 << 53
	text = strings.Replace(text, "−", "-", 1)
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	n, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && decimalNumber().MatchString(text)
	switch {
	case groupedNumber().MatchString(text) && !f.shape.allowsThreeDecimals():
		f.Mistake = fmt.Sprintf("%s can be read in two ways. Write %s if the point marks thousands, and else use fewer decimals.",
			text, strings.Replace(text, ".", "", 1))
	case f.shape.kind == "integer" && (!isNumber || n != math.Trunc(n) || math.Abs(n) > maxExactInteger):
		f.Mistake = "Enter a whole number in digits, such as 1200."
	case !isNumber:
		f.Mistake = "Enter a number in digits, such as 1200 or 2.5."
	default:
		return n
	}
	return nil
}

// readJSON takes a text as it is, if the schema allows a string and the text is not meant as JSON.
func (f *field) readJSON(text string) any {
	isUnchanged := slices.Equal(f.Texts, f.textsOf(f.initial))
	if f.shape.allows("string") && !isUnchanged && !f.shape.isMeantAsJSON(text) {
		return text
	}
	if !jsontext.Value(text).IsValid() {
		f.Mistake = "This isn't valid JSON."
		return nil
	}
	return json.RawMessage(text)
}

// isMeantAsJSON tells JSON from text, where both are allowed. A code such as 12e3 or 007 is text.
// These pages have no script, so the console has the same rule in static/form/open.js. Change the two together.
func (s shape) isMeantAsJSON(text string) bool {
	switch {
	case text[0] == '{':
		return s.allows("object")
	case text[0] == '[':
		return s.allows("array")
	case !jsontext.Value(text).IsValid():
		return false
	case text[0] == '"':
		return true
	case text == "true", text == "false":
		return s.allows("boolean")
	case text == "null":
		return s.allows("null")
	case strings.Contains(text, "."):
		n, _ := strconv.ParseFloat(text, 64)
		withoutZeros := strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		return s.allows("number") && strconv.FormatFloat(n, 'f', -1, 64) == withoutZeros
	}
	whole, _ := strconv.ParseInt(text, 10, 64)
	return s.allows("integer") && strconv.FormatInt(whole, 10) == text
}

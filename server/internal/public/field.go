package public

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/capability"
)

// The kinds of control. page.html draws each, and value.go reads it.
const (
	groupControl    = "group"    // the fields of an object
	listControl     = "list"     // a row for each item
	textControl     = "text"     // a string
	numberControl   = "number"   // typed as text, since a browser rounds long integers
	jsonControl     = "json"     // a value whose shape the schema leaves open
	checkboxControl = "checkbox" // true or false
	menuControl     = "menu"     // one of some values
	choicesControl  = "choices"  // any number of some values
	fileControl     = "file"
	filesControl    = "files"
)

// maxLineLength is the greatest maxLength at which a string is taken to be a single line.
const maxLineLength = 200

// field is one control with what it holds. Its exported fields are for page.html.
type field struct {
	Control string
	// Name is that of its entries.
	Name  string
	Label string
	// Within names the groups and rows around it, as in "Items 2, ".
	Within string
	Hint   string
	// Needed says that it may not be left empty, unless the group or the row around it is.
	Needed  bool
	Mistake string

	// Texts has what is typed, or the JSON of each value that is chosen.
	Texts   []string
	Options []option
	Files   []capability.File
	// Fields are a group's fields, or a list's rows.
	Fields []*field
	// Focused marks the row that has just been added.
	Focused bool

	shape shape
	// initial is the value that it held at first.
	initial any
	// key is its name in the object that has it, and required says that this must have it, if only as null or [].
	key      string
	required bool
}

type option struct {
	// Value is JSON.
	Value  string
	Label  string
	Chosen bool
}

// place is what a field takes from the group or the list that has it.
type place struct {
	name     string
	label    string
	required bool
	// sent is what the browser sent. If that is nil, the field holds initial, or else its schema's default.
	sent          *entries
	initial       any
	keysAreSorted bool
}

func newField(s shape, at place) *field {
	if at.initial == nil {
		at.initial = s.values["default"]
	}
	f := &field{
		Control:  controlFor(s, at.required),
		Name:     at.name,
		Label:    cmp.Or(get[string](s.object, "title"), at.label),
		Hint:     get[string](s.object, "description"),
		shape:    s,
		initial:  at.initial,
		required: at.required,
	}
	f.Needed = at.required && !s.nullable && s.values["default"] == nil && f.emptyValue() == nil
	switch f.Control {
	case groupControl:
		f.addFields(at)
	case listControl:
		f.addRows(at)
	default:
		f.fill(at)
		f.addOptions()
	}
	return f
}

func controlFor(s shape, required bool) string {
	isConsent := len(s.choices) == 1 && s.choices[0] == true
	isYesOrNo := required && !s.nullable || s.values["default"] != nil
	switch {
	case isConsent, s.kind == "boolean" && s.choices == nil && isYesOrNo:
		return checkboxControl
	case s.choices != nil, s.kind == "boolean":
		return menuControl
	case s.kind == "string":
		return textControl
	case s.kind == "integer", s.kind == "number":
		return numberControl
	case s.kind == "file":
		return fileControl
	case s.kind == "object" && len(s.fieldNames(false)) > 0:
		return groupControl
	case s.kind == "array":
		return controlForList(s)
	}
	return jsonControl
}

func controlForList(s shape) string {
	item := s.child(s.values["items"])
	isTuple := s.values["prefixItems"] != nil || get[[]any](s.object, "items") != nil
	switch {
	case isTuple:
		return jsonControl
	case item.kind == "file":
		return filesControl
	case item.choices != nil:
		return choicesControl
	}
	return listControl
}

func (f *field) addFields(at place) {
	initial, _ := at.initial.(object)
	for _, key := range f.shape.fieldNames(at.keysAreSorted) {
		inner := at
		inner.name = at.name + "/" + url.QueryEscape(key) // A browser would change quotes and line breaks in a name.
		inner.label = InWords(key)
		inner.required = f.shape.requires(key)
		inner.initial = initial.values[key]
		child := newField(f.shape.child(f.shape.properties.values[key]), inner)
		child.key = key
		f.Fields = append(f.Fields, child)
	}
}

// addRows gives a list the rows that it had, and an empty one if it has none or the person has asked for one.
func (f *field) addRows(at place) {
	item := f.shape.child(f.shape.values["items"])
	addRow := func(sent *entries, initial any) *field {
		index := len(f.Fields)
		row := newField(item, place{
			name:          at.name + "/" + strconv.Itoa(index),
			required:      true,
			sent:          sent,
			initial:       initial,
			keysAreSorted: at.keysAreSorted,
		})
		row.Label = cmp.Or(row.Label, f.Label) + " " + strconv.Itoa(index+1)
		f.Fields = append(f.Fields, row)
		return row
	}
	if at.sent == nil {
		items, _ := at.initial.([]any)
		for _, initial := range items {
			addRow(nil, initial)
		}
	} else {
		for range at.sent.texts[at.name] { // Each row sends one entry in its list's name.
			addRow(at.sent, nil)
		}
		if at.sent.text(addEntry) == at.name {
			addRow(nil, nil).focus()
		}
	}
	if len(f.Fields) == 0 {
		addRow(nil, nil)
	}
}

// placeInnerFields sets Within for all that f holds. A row's own label already names its list.
func (f *field) placeInnerFields() {
	for _, inner := range f.Fields {
		inner.Within = f.Within
		if f.Control == groupControl {
			inner.Within += f.Label + ", "
		}
		inner.placeInnerFields()
	}
}

func (f *field) takesFiles() bool { return f.Control == fileControl || f.Control == filesControl }

func (f *field) focus() {
	if len(f.Fields) > 0 {
		f.Fields[0].focus()
		return
	}
	f.Focused = true
}

// fill gives a single control what it holds.
func (f *field) fill(at place) {
	if at.sent == nil {
		f.Texts = f.textsOf(at.initial)
		f.Files = filesIn(at.initial)
		return
	}
	f.Texts = at.sent.texts[f.Name]
	f.Files = at.sent.files[f.Name]
	f.Mistake = at.sent.mistakes[f.Name]
	if f.Control == fileControl && len(f.Files) > 1 { // A new file follows the one that was kept, and replaces it.
		f.Files = f.Files[len(f.Files)-1:]
	}
}

// textsOf returns what a browser would send for a control that holds v.
func (f *field) textsOf(v any) []string {
	text, isText := v.(string)
	_, isNumber := v.(json.Number)
	items, isList := v.([]any)
	switch {
	case v == nil, f.Control == checkboxControl && v != true:
		return nil
	case f.isDateTime() && isText:
		return []string{forTimePicker(text)}
	case f.Control == textControl && isText:
		return []string{text}
	case f.Control == textControl, f.Control == numberControl && !isNumber:
		return nil
	case f.Control == jsonControl:
		return []string{encode(v, "  ")}
	case f.Control == choicesControl && isList:
		var texts []string
		for _, item := range items {
			texts = append(texts, encode(item, ""))
		}
		return texts
	}
	return []string{encode(v, "")}
}

// filesIn returns the file that v is, or those that it lists.
func filesIn(v any) []capability.File {
	switch v := v.(type) {
	case []any:
		var files []capability.File
		for _, item := range v {
			files = append(files, filesIn(item)...)
		}
		return files
	case object:
		if file, isFile := capability.FileOf(v.values); isFile {
			return []capability.File{file}
		}
	}
	return nil
}

func (f *field) addOptions() {
	offered := f.shape
	if f.Control == choicesControl {
		offered = f.shape.child(f.shape.values["items"])
	}
	values := offered.choices
	if f.shape.kind == "boolean" && values == nil {
		values = []any{true, false}
	}
	for _, v := range values {
		text := encode(v, "")
		label := cmp.Or(offered.choiceTitles[text], valueInWords(v))
		f.Options = append(f.Options, option{Value: text, Label: label, Chosen: slices.Contains(f.Texts, text)})
	}
}

// ID returns the id of its element. It has only characters that stay as they are in a link.
func (f *field) ID() string {
	return "f" + strings.NewReplacer("/", "~~", "%", "~", "+", "~20").Replace(f.Name)
}

// IsOptional reports whether to say that the field may be left empty.
func (f *field) IsOptional() bool { return !f.Needed && f.shape.values["default"] == nil }

// Text returns what is typed in a control that holds one value.
func (f *field) Text() string {
	if len(f.Texts) == 0 {
		return ""
	}
	return f.Texts[0]
}

var inputTypes = map[string]string{"date": "date", "email": "email", "uri": "url", "password": "password"}

// InputType returns the type of a control's input element, or "" for a text that may have several lines.
func (f *field) InputType() string {
	if f.hasTimePicker() {
		return "datetime-local"
	}
	format := get[string](f.shape.object, "format")
	maxLength, isBounded := f.shape.number("maxLength")
	isLine := format != "" || isBounded && maxLength <= maxLineLength
	if f.Control == numberControl || f.Control == textControl && isLine && !strings.Contains(f.Text(), "\n") {
		return cmp.Or(inputTypes[format], "text")
	}
	return ""
}

// InputMode chooses a phone's keyboard. The one for digits has no minus sign, and in some countries no point.
func (f *field) InputMode() string {
	if minimum, has := f.shape.number("minimum"); has && minimum >= 0 && f.shape.kind == "integer" {
		return "numeric"
	}
	return ""
}

// IsLong reports whether the schema expects a text of more than a line.
func (f *field) IsLong() bool {
	maxLength, _ := f.shape.number("maxLength")
	return maxLength > maxLineLength
}

// CanGrow reports whether a list may have another row.
func (f *field) CanGrow() bool {
	most, isBounded := f.shape.number("maxItems")
	return !isBounded || float64(len(f.Fields)) < most
}

// Help returns the field's description, and how to write its value where the control doesn't show that.
func (f *field) Help() string {
	parts := []string{f.Hint}
	if minimum := get[json.Number](f.shape.object, "minimum"); minimum != "" {
		parts = append(parts, "At least "+minimum.String()+".")
	}
	if maximum := get[json.Number](f.shape.object, "maximum"); maximum != "" {
		parts = append(parts, "At most "+maximum.String()+".")
	}
	if f.hasTimePicker() {
		parts = append(parts, "The time is in UTC.")
	} else if f.isDateTime() {
		parts = append(parts, "A date and time, such as 2030-01-31T09:00:00Z.")
	}
	if len(f.shape.variants) > 0 {
		parts = append(parts, "One of: "+strings.Join(f.shape.variants, ", ")+".")
	}
	if f.Control == jsonControl && !f.shape.allows("string") {
		parts = append(parts, `JSON, such as {"name": "value"} or [1, 2].`)
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// mistakeInWords turns a validator's message into a sentence. Few people can read a pattern, so an example or the description stands in.
func (f *field) mistakeInWords(message string) string {
	if message != "must match "+get[string](f.shape.object, "pattern") {
		return sentence(message)
	}
	if examples := get[[]any](f.shape.object, "examples"); len(examples) > 0 {
		return "Write it as in this example: " + valueInWords(examples[0])
	}
	if f.Hint != "" {
		return "Write it as described: " + f.Hint
	}
	return sentence(message)
}

// all yields f and each field that it holds at any depth, from the top of the page down.
func (f *field) all(yield func(*field) bool) { f.walk(yield) }

func (f *field) walk(yield func(*field) bool) bool {
	if !yield(f) {
		return false
	}
	for _, inner := range f.Fields {
		if !inner.walk(yield) {
			return false
		}
	}
	return true
}

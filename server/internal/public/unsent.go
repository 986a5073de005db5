package public

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/capability"
)

// Nothing that a person has entered is dropped unseen. This file finds what a submission would leave behind.

// versionOf returns a text that changes whenever a form's fields may have.
func versionOf(form Form) string {
	sum := sha256.Sum256([]byte(string(form.Schema) + encode(form.Omit, "")))
	return hex.EncodeToString(sum[:8])
}

// noteChange finds out whether what was sent comes from another version of the form, and what of it has no field in this one.
func (v *formView) noteChange(sent *entries) {
	fields := v.fieldsByName()
	left := map[string][]string{}
	maps.Copy(left, sent.ignoredFiles)
	for name, texts := range sent.texts {
		for _, text := range texts {
			if strings.TrimSpace(text) != "" && !fields[name].shows(text) {
				left[name] = append(left[name], text)
			}
		}
	}
	for name, files := range sent.files {
		if f := fields[name]; f != nil && f.takesFiles() {
			continue
		}
		for _, file := range files {
			left[name] = append(left[name], file.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		if form, path, _ := strings.Cut(name, "/"); form == v.Root.Name {
			v.Leftovers = append(v.Leftovers, &fact{Label: pathInWords(path), Text: strings.Join(left[name], "\n")})
		}
	}
	version := sent.text(versionEntry)
	v.HasChanged = len(v.Leftovers) > 0 || version != "" && version != v.Version
}

func (v *formView) fieldsByName() map[string]*field {
	fields := map[string]*field{}
	for f := range v.Root.all {
		fields[f.Name] = f
	}
	return fields
}

// shows reports whether a field, which may be nil, displays a text that was sent in its name.
func (f *field) shows(text string) bool {
	if f == nil {
		return false
	}
	switch f.Control {
	case textControl, numberControl, jsonControl:
		return text == f.Text()
	case checkboxControl:
		return text == "true"
	}
	return slices.ContainsFunc(f.Options, func(o option) bool { return o.Value == text })
}

// pathInWords turns the name of a control within its form, such as "items/0/cost", into "Items 1, Cost".
func pathInWords(path string) string {
	var words string
	for segment := range strings.SplitSeq(path, "/") {
		if row, err := strconv.Atoi(segment); err == nil {
			words += " " + strconv.Itoa(row+1)
			continue
		}
		key, _ := url.QueryUnescape(segment)
		words += ", " + InWords(key)
	}
	return strings.TrimLeft(words, ", ")
}

// hasEntries reports whether the person has entered anything that the form didn't hold at first. Emptying a field enters nothing.
func (v *formView) hasEntries() bool {
	atFirst := newFormView(v.form, v.index, nil).fieldsByName()
	for f := range v.Root.all {
		first := atFirst[f.Name]
		if first == nil { // It is in a row that has been added.
			first = &field{}
		}
		hasText := strings.TrimSpace(f.Text()) != "" && !slices.Equal(f.Texts, first.Texts)
		hasFile := len(f.Files) > 0 && !slices.EqualFunc(f.Files, first.Files, isSameFile)
		if hasText || hasFile {
			return true
		}
	}
	return false
}

func isSameFile(a, b capability.File) bool { return a.ID == b.ID }

package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/internal/value"
)

const (
	// A longer enum is a part that may be left closed, as an object is.
	shortEnumBytes = 50
	// minNamesBytes is the least space in which it is worth naming some of an object's fields.
	minNamesBytes = 60
	// maxOutlineTries bounds the work for a type with very many parts.
	maxOutlineTries = 300

	// These are the largest "maximum" and "maxLength" that an outline shows.
	maxShownNumber = int64(1_000_000)
	maxShownLength = int64(4096)
)

// Outline writes the type in one line of at most about size bytes. Describe shows a level of fields wholly or not
// at all, and Outline as much of it as fits. An object that is too large has only the names of its fields, as in
// {id, title?, …7 more}, or is just "object". A long list of values may be just "enum".
func (t *Type) Outline(size int) string {
	o := &outline{root: t, opened: map[string]int{}}
	tried := map[string]bool{}
	for range maxDescribeDepth {
		o.write()
		level := slices.DeleteFunc(o.closed, func(p closedPart) bool { return tried[p.path] })
		slices.SortStableFunc(level, func(a, b closedPart) int { return cmp.Compare(a.members, b.members) })
		level = level[:min(len(level), maxOutlineTries-len(tried))]
		var tooLarge []string
		for _, part := range level {
			tried[part.path] = true
			if !o.open(part.path, withTypes, size) && part.isObject {
				tooLarge = append(tooLarge, part.path)
			}
		}
		for i, path := range tooLarge {
			share := (size - len(o.write())) / (len(tooLarge) - i)
			if share < minNamesBytes {
				break
			}
			o.open(path, share, size)
		}
	}
	return o.write()
}

// withTypes says that a part is written with all its members, and their types.
const withTypes = -1

// outline is a type of which some objects and enums are opened, and the others only named by their kind.
type outline struct {
	root *Type
	// opened has, by a part's path, withTypes or the bytes that the names of its fields may take.
	opened map[string]int
	// closed has the parts that the last write has met and not opened.
	closed []closedPart
}

type closedPart struct {
	path     string
	members  int
	isObject bool
}

// open opens a part if the outline then fits in size, and reports whether it does.
func (o *outline) open(path string, how, size int) bool {
	o.opened[path] = how
	if len(o.write()) > size {
		delete(o.opened, path)
		return false
	}
	return true
}

func (o *outline) write() string {
	o.closed = nil
	return o.writePart(o.root, "", maxDescribeDepth)
}

// writePart goes into at most so many lists within lists, since such a type may be cyclic.
func (o *outline) writePart(t *Type, path string, lists int) string {
	switch {
	case t.IsFile:
		return "file"
	case t.hasDeclaredEnum():
		return o.writeEnum(t, path)
	case t.Kind == Union:
		var parts []string
		for i, alt := range t.Variants() {
			if part := o.writePart(alt, path+"|"+strconv.Itoa(i), lists); !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
		return strings.Join(parts, "|")
	case t.Kind == List && lists > 0 && t.Items.Kind != Never:
		return t.listOf(o.writePart(t.Items, path+"[]", lists/2))
	case t.Kind == Object:
		return o.writeObject(t, path)
	}
	return kindNames[t.Kind] + t.upperBound()
}

// upperBound writes the most that a number or a text's length may be, as in (max 50), or returns "".
// It leaves out a bound that an ordinary value doesn't come near, since some APIs give every field one.
func (t *Type) upperBound() string {
	for _, b := range t.bounds {
		boundsNumber := b.keyword == "maximum" && t.Kind.Numeric() && atMost(decimal(b.limit), decimal(maxShownNumber))
		boundsText := b.keyword == "maxLength" && t.Kind == String && atMost(decimal(b.limit), decimal(maxShownLength))
		if boundsNumber || boundsText {
			return "(max " + string(value.Encode(b.limit)) + ")"
		}
	}
	return ""
}

func (o *outline) writeEnum(t *Type, path string) string {
	values := t.describeEnum()
	if len(values) <= shortEnumBytes || o.opened[path] == withTypes {
		return values
	}
	o.closed = append(o.closed, closedPart{path: path, members: len(t.Enum)})
	return "enum"
}

func (o *outline) writeObject(t *Type, path string) string {
	how, isOpened := o.opened[path]
	switch {
	case !isOpened:
		o.closed = append(o.closed, closedPart{path: path, members: len(t.Props), isObject: true})
		return kindNames[Object]
	case how == withTypes:
		return t.describeObject(func(name string, field *Type) string {
			return o.writePart(field, path+"/"+name, maxDescribeDepth)
		})
	}
	return t.fieldNames(how)
}

// fieldNames names as many of an object's fields as fit in size bytes, and counts the others.
func (t *Type) fieldNames(size int) string {
	size -= len("{, …999 more}")
	var labels []string
	names := t.Names()
	for i, name := range names {
		label := t.label(name)
		size -= len(label) + len(", ")
		if size < 0 {
			labels = append(labels, fmt.Sprintf("…%d more", len(names)-i))
			break
		}
		labels = append(labels, label)
	}
	return "{" + strings.Join(labels, ", ") + "}"
}

package edit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/wfcli/internal/object"
)

// writer writes a random file in the many ways that people do. Each key and each string has a word that is nowhere else in it.
type writer struct {
	*rand.Rand
	isYAML bool
	words  int
	// strings and objects have the pointers of those that were written.
	strings, objects []string
}

func (w *writer) pick(options ...string) string { return options[w.IntN(len(options))] }

func (w *writer) word() string {
	w.words++
	return fmt.Sprintf("w%dx", w.words)
}

func (w *writer) comment() string {
	if w.isYAML {
		return w.pick("", "", " # né, {a}: 'b' "+w.word())
	}
	return w.pick("", "", ` // né, "b" `+w.word(), " /* } "+w.word()+" */")
}

// text writes a string with two words of its own.
func (w *writer) text(at, indent string, inBrackets bool) string {
	w.strings = append(w.strings, at)
	first, second := w.word(), w.word()
	forms := []string{`"é😀 \"%s\"\t\u00e9 ${%s}\\"`, `"%s\n  %s"`}
	if w.isYAML {
		forms = append(forms, "'it''s %s # 日本 %s'", "ü %s/%s", "\"%s \\\n"+indent+"   \\ %s\"", "'%s\n\n"+indent+"  é %s '")
	}
	if w.isYAML && !inBrackets {
		forms = append(forms, "%s\n"+indent+"   é ${%s}",
			"| # header\n"+indent+"  é: %s\n\n"+indent+"    # 😀 %s", ">-\n"+indent+"  %s é\n"+indent+"  %s")
	}
	return fmt.Sprintf(w.pick(forms...), first, second)
}

// key returns a key as it reads, and as it is written.
func (w *writer) key() (name, written string) {
	name = w.pick("", "é") + w.word()
	quote := `"`
	if w.isYAML {
		quote = w.pick("", "", `"`, "'")
	}
	return name, quote + name + quote
}

func (w *writer) inBrackets(at, indent string, depth int) string {
	choice := w.IntN(5)
	if depth == 0 || choice < 2 {
		return w.text(at, indent, true)
	}
	return w.collection(at, indent, depth, choice > 2)
}

func (w *writer) collection(at, indent string, depth int, isObject bool) string {
	opening, closing := "[", "]"
	if isObject {
		opening, closing = "{", "}"
		w.objects = append(w.objects, at)
	}
	onOwnLines := w.IntN(2) == 0
	lineBreak := func(indent string) string {
		if onOwnLines {
			return w.comment() + "\n" + indent
		}
		return ""
	}
	text := opening
	count := 1 + w.IntN(3)
	for i := range count {
		text += lineBreak(indent + "  ")
		name := fmt.Sprint(i)
		if isObject {
			var written string
			name, written = w.key()
			text += written + ": "
		}
		text += w.inBrackets(at+"/"+name, indent+"  ", depth-1)
		switch {
		case i < count-1 && !onOwnLines:
			text += ", "
		case i < count-1 || onOwnLines && w.IntN(3) == 0:
			text += ","
		}
	}
	return text + lineBreak(indent+" ") + closing
}

// block writes a YAML mapping, without the indentation of its first line.
func (w *writer) block(at, indent string, depth int) string {
	w.objects = append(w.objects, at)
	var lines []string
	for range 1 + w.IntN(3) {
		name, line := w.key()
		inner := at + "/" + name
		switch choice := w.IntN(5); {
		case depth > 0 && choice == 0:
			line += ":" + w.comment() + "\n" + indent + "  " + w.block(inner, indent+"  ", depth-1)
		case depth > 0 && choice == 1:
			dash := indent + w.pick("", "  ")
			line += ":\n" + dash + "- " + w.block(inner+"/0", dash+"  ", depth-1)
		case choice == 2:
			line += ": " + w.inBrackets(inner, indent, depth) + w.comment()
		default:
			line += ": " + w.text(inner, indent, false)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, w.pick("\n", "\n\n", "\n# between\n")+indent)
}

// sample is a random file.
type sample struct {
	*writer
	name, text string
	value      json.RawMessage
}

func forEachSample(t *testing.T, test func(s sample)) {
	for seed := range uint64(300) {
		s := sample{writer: &writer{Rand: rand.New(rand.NewPCG(seed, 0)), isYAML: seed%3 > 0}, name: "a.json"}
		if s.isYAML {
			s.name = "a.yaml"
			s.text = s.pick("", "# first\n", "---\n") + s.block("", "", 3)
		} else {
			s.text = s.collection("", "", 3, true)
		}
		s.text = s.pick("", "\ufeff") + strings.ReplaceAll(s.text+"\n", "\n", s.pick("\n", "\r\n"))
		var err error
		if s.value, err = jsonfile.ToJSON(s.name, []byte(s.text)); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, s.text)
		}
		if test(s); t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, s.text)
		}
	}
}

var ownWord = regexp.MustCompile(`w\d+x`)

func (s sample) apply(t *testing.T, text string, op diag.PatchOp) string {
	t.Helper()
	edited, err := Apply(s.name, []byte(text), []diag.PatchOp{op})
	if err != nil {
		t.Errorf("%s: %v", object.Encode(op), err)
	}
	return string(edited)
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestANewTextChangesOnlyTheWordsThatDiffer(t *testing.T) {
	forEachSample(t, func(s sample) {
		at := s.pick(s.strings...)
		old, _ := object.Text(object.At(s.value, at))
		words := ownWord.FindAllString(old, 2)
		replacer := strings.NewReplacer(words[0], "Q"+words[0], words[1], "ÑZ")
		got := s.apply(t, s.text, diag.PatchOp{Op: "replace", Path: at, Value: object.Encode(replacer.Replace(old))})
		expectText(t, got, replacer.Replace(s.text))
	})
}

func TestARenameChangesOnlyTheKey(t *testing.T) {
	forEachSample(t, func(s sample) {
		at := s.pick(s.objects...)
		key := object.Parse(object.At(s.value, at))[0].Name
		got := s.apply(t, s.text, diag.PatchOp{Op: "move", From: at + "/" + key, Path: at + "/renamed"})
		expectText(t, got, strings.Replace(s.text, key, "renamed", 1))
	})
}

func TestRemovingAnAddedKeyGivesTheSameBytes(t *testing.T) {
	forEachSample(t, func(s sample) {
		at := s.pick(s.objects...) + "/" + s.pick("id", "params")
		added := s.apply(t, s.text, diag.PatchOp{Op: "add", Path: at, Value: []byte(s.pick(`"new"`, `"${a}: b"`, `{"a":[1]}`))})
		if strings.Contains(s.text, "\r") && strings.Count(added, "\r\n") != strings.Count(added, "\n") {
			t.Errorf("the line ends are mixed in %q", added)
		}
		expectText(t, s.apply(t, added, diag.PatchOp{Op: "remove", Path: at}), s.text)
	})
}

func TestARemovalKeepsAllOtherWords(t *testing.T) {
	forEachSample(t, func(s sample) {
		at := s.pick(s.objects...)
		members := object.Parse(object.At(s.value, at))
		m := members[s.IntN(len(members))]
		if _, isText := object.Text(m.Value); !isText { // The comments inside a value go with it.
			return
		}
		got := s.apply(t, s.text, diag.PatchOp{Op: "remove", Path: at + "/" + m.Name})
		for _, word := range ownWord.FindAllString(s.text, -1) {
			if isRemoved := strings.Contains(m.Name+string(m.Value), word); isRemoved == strings.Contains(got, word) {
				t.Errorf("%s is wrongly kept or removed in\n%s", word, got)
			}
		}
	})
}

func TestPositionFindsAWordOfAString(t *testing.T) {
	forEachSample(t, func(s sample) {
		at := s.pick(s.strings...)
		text, _ := object.Text(object.At(s.value, at))
		word := s.pick(ownWord.FindAllString(text, 2)...)
		inString, _, _ := strings.Cut(text, word)
		inFile, _, _ := strings.Cut(strings.TrimPrefix(s.text, "\ufeff"), word)
		lines := strings.Split(inFile, "\n")
		want := fmt.Sprint(len(lines), 1+utf8.RuneCountInString(lines[len(lines)-1]), true)
		expectText(t, fmt.Sprint(Position(s.name, []byte(s.text), at, 1+utf8.RuneCountInString(inString))), want)
	})
}

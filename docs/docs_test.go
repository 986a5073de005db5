package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced  = regexp.MustCompile("(?s)```.*?```")
	shell   = regexp.MustCompile("(?s)```sh\n(.*?)```")
	quoted  = regexp.MustCompile("`([^`]+)`")
	link    = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

// project is the checkout: the paths of its files and folders, from its root.
type project []string

func checkout(t *testing.T) (p project) {
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if base := entry.Name(); entry.IsDir() && (base == "node_modules" || base[0] == '.' && name != "." && name != ".ci") {
			return fs.SkipDir
		}
		p = append(p, name)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// texts reads the files whose names end in suffix.
func (p project) texts(t *testing.T, suffix string) map[string]string {
	texts := map[string]string{}
	for _, name := range p {
		if strings.HasSuffix(name, suffix) {
			data, err := os.ReadFile(path.Join("..", name))
			if err != nil {
				t.Fatal(err)
			}
			texts[name] = strings.ReplaceAll(string(data), "\r\n", "\n")
		}
	}
	return texts
}

// found returns the first group of each match.
func found(pattern *regexp.Regexp, text string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func prose(page string) string { return fenced.ReplaceAllString(page, "") }

// anchors returns the ids that GitHub gives to a page's headings.
func anchors(page string) (ids []string) {
	dropped := regexp.MustCompile(`[^\pL\pN_ -]`)
	for _, title := range found(heading, prose(page)) {
		ids = append(ids, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
	}
	return ids
}

func wantMany(t *testing.T, checked int) {
	if checked < 100 {
		t.Errorf("only %d were found", checked)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	p, checked := checkout(t), 0
	pages := p.texts(t, ".md")
	for name, page := range pages {
		for _, address := range found(link, quoted.ReplaceAllString(prose(page), "")) {
			if strings.Contains(address, "://") {
				continue
			}
			checked++
			target := name
			file, anchor, _ := strings.Cut(address, "#")
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if !slices.Contains(p, target) || anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s: the link %s leads nowhere", name, address)
			}
		}
		if path.Dir(name) == "docs" && !strings.Contains(pages["README.md"], "("+name+")") {
			t.Errorf("README.md has no link to %s", name)
		}
	}
	wantMany(t, checked)
}

func TestCitedTestsExist(t *testing.T) {
	const name = `\b((?:Test|Benchmark|Fuzz)[A-Z]\w*)`
	p, checked := checkout(t), 0
	declaration, citation, filter := regexp.MustCompile(`(?m)^func `+name), regexp.MustCompile(name), regexp.MustCompile(` -(?:run|bench|fuzz) '?([^\s'`+"`]+)")
	var tests []string
	for _, code := range p.texts(t, "_test.go") {
		tests = append(tests, found(declaration, code)...)
	}
	for name, page := range p.texts(t, ".md") {
		for _, test := range found(citation, prose(page)) {
			if checked++; !slices.Contains(tests, test) {
				t.Errorf("%s: there is no %s", name, test)
			}
		}
		for _, pattern := range strings.FieldsFunc(strings.Join(found(filter, page), "|"), func(r rune) bool { return r == '|' }) {
			if pattern != "^$" && pattern != "NAME" && !slices.ContainsFunc(tests, regexp.MustCompile(pattern).MatchString) {
				t.Errorf("%s: no test matches %s", name, pattern)
			}
		}
	}
	wantMany(t, checked)
}

// cited returns the words of a page's code spans and shell blocks, with a/{b,c} written out.
func cited(page string) (words []string) {
	for _, word := range strings.Fields(strings.Join(slices.Concat(found(quoted, prose(page)), found(shell, page)), " ")) {
		folder, rest, _ := strings.Cut(strings.TrimSuffix(word, "/..."), "/{")
		for choice := range strings.SplitSeq(strings.TrimSuffix(rest, "}"), ",") {
			words = append(words, path.Join(folder, choice))
		}
	}
	return words
}

// A path is the project's if it starts with one of its folders, names a source file, or is a file of the page's example.
func TestCitedFilesExist(t *testing.T) {
	p, checked := checkout(t), 0
	sourceFile, exampleFile := regexp.MustCompile(`^\w[\w/]*\.(go|js|sql)$`), regexp.MustCompile(`^\w+\.(py|json|yaml|md)$`)
	for name, page := range p.texts(t, ".md") {
		for _, word := range cited(page) {
			var exists bool
			switch top, _, nested := strings.Cut(word, "/"); {
			case nested && slices.Contains(p, top):
				exists = slices.Contains(p, word)
			case sourceFile.MatchString(word):
				exists = slices.ContainsFunc(p, func(file string) bool { return strings.HasSuffix(file, "/"+word) })
			case exampleFile.MatchString(word) && strings.HasPrefix(name, "examples/"):
				exists = slices.Contains(p, path.Join(path.Dir(name), word))
			default:
				continue
			}
			if checked++; !exists {
				t.Errorf("%s: there is no %s", name, word)
			}
		}
	}
	wantMany(t, checked)
}

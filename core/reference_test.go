package core_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/wf/wf/core"
)

var updateReference = flag.Bool("update", false, "write the table of docs/api.md")

func TestReferenceListsEveryOperation(t *testing.T) {
	table := "| Operation | Parameters | Role | What it does |\n| --- | --- | --- | --- |\n"
	for _, o := range core.Operations() {
		var params []string
		for _, p := range o.Params {
			name := "`" + p.Name + "`"
			if p.Positional {
				name = "**" + p.Name + "**"
			}
			if !p.Required {
				name += "?"
			}
			params = append(params, name)
		}
		table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", o.Name, strings.Join(params, ", "), o.Role, o.Description)
	}
	const path = "../docs/api.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(`(?s)(-update -->\n).*(<!-- end -->)`).ReplaceAllString(string(page), "${1}\n"+table+"\n${2}")
	if *updateReference {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if string(page) != want || !strings.Contains(want, table) {
		t.Error("docs/api.md is out of date: go test ./core -run Reference -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

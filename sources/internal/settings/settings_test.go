package settings_test

import (
	"fmt"
	"testing"

	"github.com/wf/wf/sources/internal/settings"
)

func TestExpand(t *testing.T) {
	t.Setenv("A", "${B}")
	t.Setenv("EMPTY", "")
	for text, want := range map[string]string{
		"x${A}y${EMPTY}":       "x${B}y",
		"$A $ ${ ${1} ${A:-b}": "$A $ ${ ${1} ${A:-b}",
		"$${A}":                "${A}",
		"${NO_1}/${NO_1}":      "the environment variable NO_1 is not set",
		"${NO_1}${A}${NO_2}":   "the environment variables NO_1, NO_2 are not set",
	} {
		got, err := settings.Expand(text)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestReplacer(t *testing.T) {
	t.Setenv("KEY", `p&ss "w/rd"`)
	t.Setenv("PREFIX", "toke")
	t.Setenv("TOKEN", "token-1")
	t.Setenv("PEM", "first line\r\nsecond line\n")
	t.Setenv("SHORT", "1")
	t.Setenv("OTHER", "other")
	hide := settings.Replacer(settings.Values([]byte(`{"a": ["${KEY}", "${TOKEN}", "${PREFIX} ${PEM} ${SHORT} ${UNSET} $${OTHER}"]}`)), settings.MinHidden)
	for text, want := range map[string]string{
		`p&ss "w/rd"!`:                   "${KEY}!",
		fmt.Sprintf("%q", `p&ss "w/rd"`): `"${KEY}"`,
		`p\u0026ss \"w/rd\"`:             "${KEY}",
		"?k=p%26ss+%22w%2Frd%22":         "?k=${KEY}",
		"token-1 toke":                   "${TOKEN} ${PREFIX}",
		"bad key: second line":           "bad key: ${PEM}",
		"exit status 1, other":           "exit status 1, other",
	} {
		if got := hide(text); got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

package python

import (
	"fmt"
	"strings"
	"testing"
)

const leakingModule = `
import os

def fail(before: int, copies: int, after: int) -> None:
    raise ValueError("x" * before + os.environ["TOKEN"] * copies + "y" * after)

def chain(after: int) -> None:
    error = ValueError(os.environ["TOKEN"] * 50)
    for size in (3900, 3900, after):
        error, cause = ValueError("y" * size), error
        error.__cause__ = cause
    raise error

def die(copies: int) -> None:
    print("x" + os.environ["TOKEN"] * copies)
    os._exit(1)

registry = [fail, chain, die]
`

func TestNoCutLeavesAPartOfASecret(t *testing.T) {
	t.Setenv("KEY", strings.Repeat("Z", 150)+"-"+strings.Repeat("Q", 150))
	dir := t.TempDir()
	save(t, dir, "leaking.py", leakingModule)
	f := open(t, dir, "leaking", object{"env": object{"TOKEN": "${KEY}"}})
	check := func(name, input string) {
		t.Helper()
		text := string(marshal(t, f.call(name, input).Error))
		contains(t, text, "${KEY}")
		if strings.Contains(text, "ZZ") || strings.Contains(text, "QQ") || len(text) > 20_000 {
			t.Errorf("%s(%s) gave %d bytes that end in %s", name, input, len(text), text[len(text)-200:])
		}
	}
	for _, sizes := range [][3]int{{3950, 1, 0}, {3950, 1, 1_000_000}, {1, 1000, 0}} {
		check("fail", fmt.Sprintf(`{"before":%d,"copies":%d,"after":%d}`, sizes[0], sizes[1], sizes[2]))
	}
	check("chain", `{"after":2000}`)
	check("die", `{"copies":1000}`)
}

package linktoken_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/internal/linktoken"
)

// Only the exact text of a token passes for it, and Hide finds its signature in any surroundings.
func FuzzLinkToken(f *testing.F) {
	const key = "key"
	genuine := linktoken.New(key, "run_1", "i2").String()
	for _, seed := range []string{genuine, genuine + "\n", strings.Replace(genuine, "i2", "i3", 1), "wflink_0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		token, ok := linktoken.Parse(text)
		if ok && token.String() != text {
			t.Errorf("it is read as %s", token)
		}
		if passes := ok && token.IsSignedWith(key); passes != (text == genuine) {
			t.Errorf("its signature passes: %t", passes)
		}
		signature := genuine[len(genuine)-32:]
		if hidden := linktoken.Hide(text + genuine); strings.HasSuffix(hidden, signature) {
			t.Errorf("the signature is left in %q", hidden)
		}
	})
}

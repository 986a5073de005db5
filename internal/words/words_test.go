package words_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/internal/words"
)

func TestTheWordsOfATitle(t *testing.T) {
	for title, want := range map[string]string{
		"Order A-1042 for Ada": "1042 a ada for order",
		"INV0042/inv_7":        "0042 7 inv",
		"ΟΔΟΣ οδος, Émile":     "émile οδοσ",
		"注文12 for 山田":          "12 for 山 文 注 田",
		"हिन्दी":               "हिन्दी",
		`%_*"' 🙂`:              "",
	} {
		if got := strings.Join(words.Of(title), " "); got != want {
			t.Errorf("%s has the words %q, want %q", title, got, want)
		}
	}
}

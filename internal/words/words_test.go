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

func TestSpellingsThatFoldAlike(t *testing.T) {
	for want, spellings := range map[string][]string{
		"caf\u00e9": {"Caf\u00e9", "Cafe\u0301", "CAFE\u0301"},
		"strasse":   {"Straße", "STRASSE", "STRAẞE"},
		"istanbul":  {"İstanbul", "I\u0307stanbul", "ISTANBUL", "ıstanbul"},
		"\u0390":    {"\u0390", "\u03aa\u0301"},
		"\u304c":    {"\u304c", "\u304b\u3099"},
		"office":    {"O\ufb03ce"},
	} {
		for _, text := range spellings {
			if got := words.Of(text); len(got) != 1 || got[0] != want || words.Fold(text) != want {
				t.Errorf("%+q folds to %+q, with the words %+q, want %+q", text, words.Fold(text), got, want)
			}
		}
	}
}

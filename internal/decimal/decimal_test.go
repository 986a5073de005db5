package decimal

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNumbersAsPeopleWriteThem(t *testing.T) {
	for _, row := range []struct{ text, mark, want string }{
		{"1.234,50", ",", "1234.50"},
		{"1,234.50", "", "1234.50"},
		{"1.234", ",", "1234"},
		{"1.234", ".", "1.234"},
		{" -1\u202f234\u202f567,8\u00a0€ ", ",", "-1234567.8"},
		{"1'234.50", ".", "1234.50"},
		{"12,34,567", ".", "1234567"},
		{"-$5", ".", "-5"},
		{"$-5", ".", "-5"},
		{"($1,200.00)", ".", "-1200.00"},
		{"12,50-", ",", "-12.50"},
		{"\u22123", ".", "-3"},
		{"+007", ".", "7"},
		{",5", ",", "0.5"},
		{"5.", ".", "5"},
		{"1,5E-03", ",", "1.5E-03"},
		{"9007199254740993", ".", "9007199254740993"},
	} {
		if got, err := Parse(row.text, row.mark); string(got) != row.want || err != nil {
			t.Errorf("%q with %q gives %s, %v", row.text, row.mark, got, err)
		}
	}
}

func TestWhatIsNoNumberIsRefused(t *testing.T) {
	for says, texts := range map[string][]string{
		`it is one with ","`:            {"1,5", "0,125", "1.234,50", "1234,567", "1,2345"},
		"not a number such as 1,234.50": {"", "-", ".", "abc", "1 2", "1.2.3", "--1", "-1-", "1e", "e5", "1e999", "1e1_0", "NaN", "0x10", "5%", "1,234 567,000"},
	} {
		for _, text := range texts {
			if got, err := Parse(text, "."); err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("%q gives %s, %v", text, got, err)
			}
		}
	}
	if _, err := Parse("1", ";"); err == nil {
		t.Error("a semicolon is taken as a decimal mark")
	}
}

func FuzzParseGivesJSON(f *testing.F) {
	f.Add("-1.234,50e+2 €")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := Parse(text, ","); err == nil && !json.Valid([]byte(got)) {
			t.Errorf("%q gives %s", text, got)
		}
	})
}

package value

import "testing"

func TestAWholeNumberKeepsItsDigitsHoweverItIsWritten(t *testing.T) {
	for text, want := range map[string]string{
		"9007199254740993":       "9007199254740993",
		"9007199254740993.0":     "9007199254740993",
		"-9007199254740993.00":   "-9007199254740993",
		"18446744073709551615.0": "18446744073709551615",
		"1000000000000000.5":     "1000000000000000.5",
		"1000000000000000.0e-15": "1",
	} {
		if v, err := Decode([]byte(text)); err != nil || string(Encode(v)) != want {
			t.Errorf("%s gave %s (%v), want %s", text, Encode(v), err, want)
		}
	}
}

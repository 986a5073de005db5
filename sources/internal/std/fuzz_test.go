package std

import (
	"encoding/json"
	"strings"
	"testing"
)

// The time that parse_time gives is one that it reads back unchanged.
func FuzzParseTime(f *testing.F) {
	f.Add("1800000000123", "")
	f.Add("28.03.2027 02:30 +02:00", "%d.%m.%Y %H:%M %z")
	f.Add("Mar 28 2027 14:30 EST", "%b %e %Y %R %Z")
	f.Fuzz(func(t *testing.T, text, format string) {
		input, _ := json.Marshal(map[string]string{"text": text, "format": format})
		output := call(t, "parse_time", string(input))
		if !strings.HasPrefix(output, "{") {
			return
		}
		written, _ := decode[map[string]any](t, output)["time"].(string)
		if again := call(t, "parse_time", withText(written)); again != output {
			t.Errorf("%s reads back as %s", output, again)
		}
	})
}

func TestAFormatOfATimeIsBounded(t *testing.T) {
	format := strings.Repeat("%c", 40_000)
	expect(t, "format_time", [][2]string{{`{"time": "2027-01-01T00:00:00Z", "format": "` + format + `"}`, "too_large: the format exceeds 64 KiB"}})
}

package std

import "testing"

func TestParseTime(t *testing.T) {
	const moment = `{"date":"2026-01-02","time":"2026-01-02T02:04:05Z","unix":1767319445}`
	const midnight = `{"date":"2026-04-03","time":"2026-04-03T00:00:00Z","unix":1775174400}`
	expect(t, "parse_time", [][2]string{
		{`{"text":"2026-01-02T03:04:05+0100"}`, moment},
		{`{"text":" Fri, 02 Jan 2026 03:04:05 +0100\n"}`, moment},
		{`{"text":"20260102T020405Z"}`, moment},
		{`{"text":"1767319445"}`, moment},
		{`{"text":1767319445}`, moment},
		{`{"text":"1767319445000"}`, moment},
		{`{"text":1767319445250}`, `{"date":"2026-01-02","time":"2026-01-02T02:04:05.25Z","unix":1767319445}`},
		{`{"text":20260403}`, midnight},
		{`{"text":"2026-01-02 03:04:05","timezone":"Europe/Berlin"}`, `{"date":"2026-01-02","time":"2026-01-02T03:04:05+01:00","unix":1767319445}`},
		{`{"text":"2026-01-02T02:04:05Z","timezone":"America/New_York"}`, `{"date":"2026-01-01","time":"2026-01-01T21:04:05-05:00","unix":1767319445}`},
		{`{"text":"03/04/2026"}`, `is ambiguous`},
		{`{"text":"2026"}`, `give its format`},
		{`{"text":46023}`, `not a valid time`},
		{`{"text":"202601020304"}`, `not a valid time`},
		{`{"text":"1767319445000000"}`, `not a valid time`},
		{`{"text":"NaN"}`, `not a valid time`},
		{`{"text":""}`, `not a valid time`},

		{`{"text":"03/04/2026","format":"%d/%m/%Y"}`, midnight},
		{`{"text":"April 3, 2026","format":"%B %d, %Y"}`, midnight},
		{`{"text":"2.1.26 3:04:05","format":"%d.%m.%y %H:%M:%S","timezone":"Europe/Berlin"}`, `{"date":"2026-01-02","time":"2026-01-02T03:04:05+01:00","unix":1767319445}`},
		{`{"text":"02.01.2026 03:04:05 +0100","format":"%d.%m.%Y %T %z"}`, moment},
		{`{"text":"02.01.2026 03:04:05 +01:00","format":"%d.%m.%Y %T %z"}`, moment},
		{`{"text":"01.01.2026 21:04:05 EST","format":"%d.%m.%Y %T %Z"}`, moment},
		{`{"text":"01.01.2026 21:04:05 IST","format":"%d.%m.%Y %T %Z"}`, `doesn't know the offset of "IST"`},
		{`{"text":"31.02.2026","format":"%d.%m.%Y"}`, `doesn't fit the format "%d.%m.%Y": day out of range`},
		{`{"text":"2026-02-01","format":"%d.%m.%Y"}`, `doesn't fit the format`},
		{`{"text":"01.02.","format":"%d.%m."}`, `gives no year`},
		{`{"text":"2026 05","format":"%Y %V"}`, `can't be used to read a time`},
		{`{"text":"01.02.2026","format":"DD.MM.YYYY"}`, `no strftime directive`},
	})
}

func TestFormatTimeTakesTimesAsAPIsSpellThem(t *testing.T) {
	for _, spelling := range []string{"2026-01-02T03:04:05+0100", "Fri, 02 Jan 2026 03:04:05 +0100", "2026-01-02 03:04:05+01", "1767319445000"} {
		expect(t, "format_time", [][2]string{{`{"time":"` + spelling + `","timezone":"UTC"}`, `{"text":"2026-01-02T02:04:05Z"}`}})
	}
}

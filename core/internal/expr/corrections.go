package expr

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/wf/wf/internal/duration"
	"github.com/wf/wf/internal/timetext"
)

// version2Prefix marks the variant of a function that a plan calls from Version2 on.
const version2Prefix = "v2:"

// version2Functions returns the functions that Version2 corrects, by their marked names.
// Each is priced by the same arguments as the one that it replaces.
func version2Functions(stock *cel.Env) map[string]functions.FunctionOp {
	corrected := map[string]functions.FunctionOp{
		version2Prefix + "timestamp":     withTextReader(stockFunction(stock, "timestamp"), readTimestamp),
		version2Prefix + "duration":      withTextReader(stockFunction(stock, "duration"), readDuration),
		version2Prefix + "base64.decode": withTextReader(stockFunction(stock, "base64.decode"), readBase64),
		version2Prefix + "yaml.parse":    withTextReader(stockFunction(stock, "yaml.parse"), readYAML),
	}
	for _, name := range zoneAccessors {
		corrected[version2Prefix+name] = withHostZoneAsUTC(stockFunction(stock, name))
	}
	return corrected
}

// withTextReader has read answer a call with one string, and leaves any other to the stock function.
func withTextReader(stock functions.FunctionOp, read func(text string) (ref.Val, error)) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		if len(args) != 1 || args[0].Type() != types.StringType {
			return stock(args...)
		}
		v, err := read(textOf(args[0]))
		if err != nil {
			return types.WrapErr(err)
		}
		return v
	}
}

// readTimestamp takes a time that names no offset to be in UTC.
func readTimestamp(text string) (ref.Val, error) {
	t, err := timetext.Parse(text, time.UTC)
	if err != nil {
		return nil, err
	}
	if year := t.UTC().Year(); year < 1 || year > 9999 {
		return nil, fmt.Errorf("%.80q is outside the years 1 to 9999", text)
	}
	return types.Timestamp{Time: t}, nil
}

func readDuration(text string) (ref.Val, error) {
	if d, err := time.ParseDuration(text); err == nil {
		return types.Duration{Duration: d}, nil
	}
	unsigned, isNegative := strings.CutPrefix(text, "-")
	d, err := duration.Parse(unsigned)
	if err != nil || d < 0 {
		return nil, fmt.Errorf(`%.40q is not a length of time, such as "30s", "1h30m" or "7d"`, text)
	}
	if isNegative {
		d = -d
	}
	return types.Duration{Duration: d}, nil
}

// readBase64 takes the standard alphabet and that for URLs, with or without padding. It ignores line breaks.
func readBase64(text string) (ref.Val, error) {
	standard := strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimRight(text, "=\r\n"))
	decoded, err := base64.RawStdEncoding.DecodeString(standard)
	return types.Bytes(decoded), err
}

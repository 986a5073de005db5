package expr

import (
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"html"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/wf/wf/core/internal/schema"
)

func textFunctions() map[string][]cel.FunctionOpt {
	text := params{cel.StringType}
	return map[string][]cel.FunctionOpt{
		"lower":       {cel.MemberOverload("string_lower", text, cel.StringType, onText(strings.ToLower))},
		"upper":       {cel.MemberOverload("string_upper", text, cel.StringType, onText(strings.ToUpper))},
		"truncate":    {cel.MemberOverload("string_truncate", params{cel.StringType, cel.IntType}, cel.StringType, cel.BinaryBinding(truncate))},
		"html.escape": {cel.Overload("html_escape", text, cel.StringType, onText(html.EscapeString))},
		"url.encode":  {cel.Overload("url_encode", text, cel.StringType, onText(encodeURLPart))},
		"url.decode":  {cel.Overload("url_decode", text, cel.StringType, cel.UnaryBinding(decodeURLPart))},
		"url.parse":   {cel.Overload("url_parse", text, cel.DynType, cel.UnaryBinding(parseURL))},
		"hash.sha256": hashOverloads("sha256", sha256.New),
		"hash.md5":    hashOverloads("md5", md5.New),
	}
}

// textOf is for an argument that cel-go has found to be a string.
func textOf(v ref.Val) string { return string(v.(types.String)) }

func onText(change func(string) string) cel.OverloadOpt {
	return cel.UnaryBinding(func(v ref.Val) ref.Val { return types.String(change(textOf(v))) })
}

// truncateHint ends the errors of the calls with which authors try to shorten text.
const truncateHint = "; for at most n characters, write text.truncate(n)"

// triesToTruncate reports whether a call is text.take(n) or text.substring(0, n).
func triesToTruncate(function string, args []ref.Val) bool {
	switch function {
	case "take":
		return len(args) == 2 && args[0].Type() == types.StringType
	case "substring":
		return len(args) == 3 && args[0].Type() == types.StringType && args[1] == types.IntZero
	}
	return false
}

// truncate gives the first characters of a text, or all if it has no more than that. It counts as size does.
func truncate(v, count ref.Val) ref.Val {
	text := textOf(v)
	left := int64(count.(types.Int))
	if left < 0 {
		return types.NewErr("truncate takes a count from zero, not %d", left)
	}
	for offset := range text {
		if left == 0 {
			return types.String(text[:offset])
		}
		left--
	}
	return v
}

// encodeURLPart writes a space as %20, which means the same in a path and in a query.
func encodeURLPart(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// decodeURLPart keeps a "+", which is a space only in a query.
func decodeURLPart(text ref.Val) ref.Val {
	decoded, err := url.PathUnescape(textOf(text))
	if err != nil {
		return types.NewErr("url.decode takes text in which two hex digits follow each %%, not %.80q", textOf(text))
	}
	if !utf8.ValidString(decoded) {
		return types.NewErr("in url.decode(): %.80q stands for text that is not UTF-8", textOf(text))
	}
	return types.String(decoded)
}

// urlType is the type of what parseURL gives.
var urlType = schema.ObjectOf(map[string]*schema.Type{
	"scheme":   schema.StringType,
	"host":     schema.StringType,
	"port":     schema.IntType,
	"path":     schema.StringType,
	"query":    schema.MapOf(schema.StringType),
	"fragment": schema.StringType,
}, "port")

// parseURL gives the parts of an address, decoded. Of a name that the query repeats, it gives the first value.
func parseURL(text ref.Val) ref.Val {
	address, err := url.Parse(strings.TrimSpace(textOf(text)))
	if err != nil {
		// The address may hold a password, so the message doesn't show it.
		return types.NewErr("url.parse takes an address such as https://example.com/a?b=c, and this one is malformed")
	}
	parts := map[string]any{
		"scheme":   address.Scheme,
		"host":     strings.ToLower(address.Hostname()),
		"path":     validText(cmp.Or(address.Opaque, address.Path)),
		"query":    parseQuery(address.RawQuery),
		"fragment": validText(address.Fragment),
	}
	if port, err := strconv.ParseInt(address.Port(), 10, 64); err == nil {
		parts["port"] = port
	}
	return adapter.NativeToValue(parts)
}

// parseQuery differs from url.ParseQuery, which drops a pair that has a semicolon or a stray "%" in it.
func parseQuery(query string) map[string]any {
	decode := func(text string) string {
		decoded, err := url.QueryUnescape(text)
		if err != nil {
			return text
		}
		return validText(decoded)
	}
	values := map[string]any{}
	for pair := range strings.SplitSeq(query, "&") {
		name, text, _ := strings.Cut(pair, "=")
		name = decode(name)
		if pair != "" && values[name] == nil {
			values[name] = decode(text)
		}
	}
	return values
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// hashOverloads returns those of a function that gives the digest of text or bytes, in hex.
func hashOverloads(name string, newHash func() hash.Hash) []cel.FunctionOpt {
	digest := cel.UnaryBinding(func(v ref.Val) ref.Val {
		h := newHash()
		h.Write(v.ConvertToType(types.BytesType).(types.Bytes))
		return types.String(hex.EncodeToString(h.Sum(nil)))
	})
	return []cel.FunctionOpt{
		cel.Overload(name+"_string", params{cel.StringType}, cel.StringType, digest),
		cel.Overload(name+"_bytes", params{cel.BytesType}, cel.StringType, digest),
	}
}

package public

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// verbs label the buttons of the usual outcomes, as in the console.
var verbs = map[string]string{
	"approved": "Approve", "rejected": "Reject", "submitted": "Submit",
	"accepted": "Accept", "declined": "Decline", "denied": "Deny",
}

// InWords turns a name such as "first_name" or "firstName" into "First name".
func InWords(name string) string {
	var words strings.Builder
	letters := []rune(strings.ReplaceAll(name, "_", " "))
	for i, letter := range letters {
		isInside := i > 0 && i+1 < len(letters)
		if isInside && unicode.IsUpper(letter) && unicode.IsLower(letters[i-1]) && unicode.IsLower(letters[i+1]) {
			words.WriteByte(' ')
			letter = unicode.ToLower(letter)
		}
		words.WriteRune(letter)
	}
	return cmp.Or(capitalize(strings.TrimSpace(words.String())), name)
}

func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// sentence turns one of wf's messages into a sentence.
func sentence(message string) string {
	if strings.HasSuffix(message, "?") {
		return capitalize(message)
	}
	return capitalize(strings.TrimSuffix(message, ".")) + "."
}

func valueInWords(v any) string {
	if text, isText := v.(string); isText {
		return text
	}
	switch v {
	case true:
		return "Yes"
	case false:
		return "No"
	case nil:
		return "None"
	}
	return encode(v, "")
}

func sizeInWords(bytes int64) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%.4g MB", math.Round(float64(bytes)/(1<<20)*10)/10)
	case bytes >= 1<<10:
		return fmt.Sprintf("%d kB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

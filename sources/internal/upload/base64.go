package upload

import (
	"encoding/base64"
	"fmt"
	"strings"
)

// DecodeBase64 reads a file's "base64" as APIs write it: in either alphabet, padded or not, in one line or several.
func DecodeBase64(text string) ([]byte, error) {
	encoding := base64.RawStdEncoding
	if strings.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	data, err := encoding.DecodeString(strings.TrimRight(text, "=\r\n"))
	if err != nil {
		return nil, fmt.Errorf(`"base64": %w`, err)
	}
	return data, nil
}

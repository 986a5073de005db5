package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
)

//go:embed static
var files embed.FS

//go:embed page.html
var page string

// contentTypes stands in for the system's table, which may call a script plain text.
var contentTypes = map[string]string{
	".js":  "text/javascript; charset=utf-8",
	".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml",
}

// serveFile lets a browser keep a file, but makes it ask each time whether the
// file has changed, so that an upgrade shows at once.
func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	data, err := files.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if known := contentTypes[path.Ext(name)]; known != "" {
		w.Header().Set("Content-Type", known)
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
}

// servePage gives every page the same shell. Its script reads the address.
func (c *console) servePage(w http.ResponseWriter) {
	base := url.URL{Path: c.Base}
	text := strings.ReplaceAll(page, "{base}", html.EscapeString(base.EscapedPath()))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, text) // A caller who left has nobody to tell.
}

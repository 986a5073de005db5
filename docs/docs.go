// Package docs embeds the manual, which the guide operation reads.
package docs

import (
	"embed"
	"io/fs"
)

//go:embed *.md recipes/*.md
var pages embed.FS

// Pages returns the manual's Markdown files.
func Pages() fs.FS { return pages }

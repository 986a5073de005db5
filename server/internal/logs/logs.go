// Package logs makes a server's logger, and logs runs and operations by wrapping
// their ports. No line holds an input, an output or a parameter other than an id.
package logs

import (
	"io"
	"log/slog"

	"github.com/wf/wf/server/config"
)

// New returns the logger of a resolved config.
func New(cfg config.Log, to io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cfg.Level)) // The config has checked it.
	if cfg.Format == "json" {
		return slog.New(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(to, &slog.HandlerOptions{Level: level}))
}

// Announce writes a line at any level: as it is, or as a record of a JSON log.
func Announce(cfg config.Log, to io.Writer, line string) {
	if cfg.Level = "info"; cfg.Format == "json" {
		New(cfg, to).Info(line)
	} else {
		_, _ = io.WriteString(to, line+"\n") // A log has nowhere to report its own failure.
	}
}

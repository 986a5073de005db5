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

// Announce writes a line whatever the log's level: as it is, or as a record of a JSON log.
func Announce(cfg config.Log, to io.Writer, line string) {
	if cfg.Format == "json" {
		cfg.Level = "info"
		New(cfg, to).Info(line)
		return
	}
	_, _ = io.WriteString(to, line+"\n") // A log has nowhere to report its own failure.
}

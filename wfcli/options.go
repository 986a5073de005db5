package wfcli

import (
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/wf/wf/internal/weburl"
)

// options are the global flags. A zero field leaves the choice to the config.
type options struct {
	configPath string
	local      bool
	url        string
	timeout    time.Duration
	// text says that the output is for people, and not JSON.
	text bool
}

func (s *session) readOptions() error {
	s.configPath = s.cli.String("config")
	s.local = s.cli.Bool("local")

	var err error
	s.text, err = s.wantsText()
	if err != nil {
		return err
	}
	if s.cli.IsSet("url") {
		if s.local {
			return s.usagef("give --local or --url, not both")
		}
		s.url, err = s.parseServerURL(s.cli.String("url"))
		if err != nil {
			return err
		}
	}
	if s.cli.IsSet("timeout") {
		s.timeout, err = s.parseTimeout(s.cli.String("timeout"))
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) wantsText() (bool, error) {
	switch format := s.cli.String("format"); format {
	case "":
		return isTerminal(os.Stdout), nil
	case "text", "json":
		return format == "text", nil
	default:
		return false, s.usagef("--format: %q is neither json nor text", format)
	}
}

// parseServerURL gives a URL without a path the default one.
func (s *session) parseServerURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || !weburl.IsHTTP(u) {
		return "", s.usagef("--url: %q is not a URL such as http://127.0.0.1:8765/rpc", text)
	}
	if u.Path == "" {
		u.Path = "/rpc"
	}
	return u.String(), nil
}

// parseTimeout takes a bare number as seconds.
func (s *session) parseTimeout(text string) (time.Duration, error) {
	withUnit := text
	endsInDigit := strings.TrimRight(text, "0123456789") != text
	if endsInDigit {
		withUnit += "s"
	}
	d, err := time.ParseDuration(withUnit)
	if err != nil || d <= 0 {
		return 0, s.usagef("--timeout: %q is not a time such as 30, 1.5 or 2m", text)
	}
	return d, nil
}

// targetFlags returns the flags that chose where operations go.
func (o options) targetFlags() []string {
	var flags []string
	if o.configPath != "" {
		flags = append(flags, "--config", o.configPath)
	}
	if o.local {
		flags = append(flags, "--local")
	}
	if o.url != "" {
		flags = append(flags, "--url", o.url)
	}
	return flags
}

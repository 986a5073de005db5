package wfcli

import (
	"net/url"
	"os"
	"time"
)

// options are the global flags. A zero field leaves the choice to the config.
type options struct {
	configPath string
	local      bool
	url        string
	timeout    time.Duration
	text       bool
}

func (s *session) readOptions() (o options, err error) {
	o.configPath, o.local = s.cli.String("config"), s.cli.Bool("local")
	if o.text, err = s.wantsText(); err != nil {
		return o, err
	}
	if s.cli.IsSet("url") {
		if o.local {
			return o, s.usagef("give --local or --url, not both")
		}
		if o.url, err = s.serverURL(s.cli.String("url")); err != nil {
			return o, err
		}
	}
	if s.cli.IsSet("timeout") {
		o.timeout, err = s.duration(s.cli.String("timeout"))
	}
	return o, err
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

// serverURL gives a URL without a path the default one.
func (s *session) serverURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", s.usagef("--url: %q is not a URL such as http://127.0.0.1:8765/rpc", text)
	}
	if u.Path == "" {
		u.Path = "/rpc"
	}
	return u.String(), nil
}

func (s *session) duration(text string) (time.Duration, error) {
	withUnit := text
	if text != "" && '0' <= text[len(text)-1] && text[len(text)-1] <= '9' {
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

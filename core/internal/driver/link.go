package driver

import (
	"bytes"
	"net/url"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/internal/linktoken"
)

// An approval link exists only between wf and a source. It takes the place of its placeholder as a
// call leaves, and is taken out of whatever comes back, before anything is checked, cut or stored.

// linkSwap does that for one call of a run that has links. A nil one changes nothing.
type linkSwap struct {
	// Both are empty for a call that is given no link. Its result may still have one, from an earlier call.
	placeholder string
	url         string
}

// linkSwapFor returns nil for a run without links.
func (d *Driver) linkSwapFor(m *machine.Machine, call *machine.Call) (*linkSwap, *journal.Failure) {
	key := m.Start().LinkKey
	if key == "" {
		return nil, nil
	}
	link := call.Link()
	if link == nil {
		return &linkSwap{}, nil
	}
	base := d.config.WebhookURL()
	if base == "" {
		return nil, journal.Failuref(diag.Unavailable,
			"interrupt.url has no address to lead to; add a webhook_http transport to the config, and set server.public_url")
	}
	token := linktoken.New(key, m.ID(), link.Interrupt)
	return &linkSwap{placeholder: link.Placeholder, url: base + "/" + linktoken.Segment + "/" + token.String()}, nil
}

// reveal returns an input with the link in it, also where url.encode has escaped the placeholder.
func (s *linkSwap) reveal(input []byte) []byte {
	if s == nil || s.url == "" {
		return input
	}
	quoted := value.Encode(s.url)
	input = bytes.ReplaceAll(input, []byte(s.placeholder), quoted[1:len(quoted)-1])
	return bytes.ReplaceAll(input, []byte(url.QueryEscape(s.placeholder)), []byte(url.QueryEscape(s.url)))
}

// hide returns a result without any link. The call's own becomes its placeholder again, so that a later call can send it.
func (s *linkSwap) hide(result capability.Result) capability.Result {
	if s == nil {
		return result
	}
	result.Output = s.hideInJSON(result.Output)
	if failure := result.Error; failure != nil {
		result.Error = &capability.Failure{Code: failure.Code, Message: s.hideIn(failure.Message), Data: s.hideInJSON(failure.Data)}
	}
	var log []string
	for _, line := range result.Log {
		log = append(log, s.hideIn(line))
	}
	result.Log = log
	return result
}

// hideInJSON encodes the value anew first, since a source may have escaped any character.
func (s *linkSwap) hideInJSON(data []byte) []byte {
	if text := string(data); linktoken.Hide(text) == text && !strings.Contains(text, `\u00`) {
		return data
	}
	if v, err := value.Decode(data); err == nil {
		data = value.Encode(v)
	}
	return []byte(s.hideIn(string(data)))
}

func (s *linkSwap) hideIn(text string) string {
	if s.url != "" {
		text = strings.ReplaceAll(text, s.url, s.placeholder)
	}
	return linktoken.Hide(text)
}

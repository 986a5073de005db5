package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

const (
	maxPages = 10_000
	// maxReads bounds the reading again of a listing that changes while it is read.
	maxReads = 3
)

// listed is a listing, and the moment of a session that it shows.
type listed struct {
	listing *capability.Listing
	forms   map[string]string
	session *session
	changes int64
}

func (l *listed) current() bool {
	return l != nil && l.session.usable() && l.session.changes.Load() == l.changes
}

// List reads from the server only on a new session, or after a sign of change.
func (s *source) List(ctx context.Context) (*capability.Listing, error) {
	s.shared.dropOutdated(ctx)
	if l := s.listed.Load(); l.current() {
		return l.listing, nil
	}
	if !s.listing.enter(ctx) {
		return nil, ctx.Err()
	}
	defer s.listing.leave()
	for reads := 0; reads < maxReads && !s.listed.Load().current(); reads++ {
		if f := s.shared.use(ctx, func(on *session) *fault { return s.read(ctx, on) }); f != nil {
			return nil, f.asCause()
		}
	}
	return s.listed.Load().listing, nil
}

// Refresh keeps the session, and with it the server's state.
func (s *source) Refresh(context.Context) error {
	if on := s.shared.session.Load(); on != nil {
		on.changes.Add(1)
	}
	return nil
}

func (s *source) formOf(call capability.Call) string {
	if l := s.listed.Load(); l != nil && call.Form == "" {
		return l.forms[call.Capability]
	}
	return call.Form
}

func (s *source) read(ctx context.Context, on *session) *fault {
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout)
	defer cancel()
	r := &reader{listed: listed{&capability.Listing{}, map[string]string{}, on, on.changes.Load()}, budget: on.newFrame().limit}
	if f := r.readAll(ctx); f != nil {
		if f.code == codeTimeout {
			f.message += fmt.Sprintf("; a listing may take %v (connect_timeout)%s", s.connectTimeout, on.link.lastWords())
		}
		return f
	}
	if last := s.listed.Load(); last != nil && reflect.DeepEqual(last.listing, r.listing) {
		r.listing = last.listing
	}
	s.listed.Store(&r.listed)
	return nil
}

// reader builds one listing.
type reader struct {
	listed
	// budget is how many more bytes the pages may have.
	budget int
}

// list is one of a server's paged lists.
type list struct {
	// key holds the items in a page.
	key     string
	offered bool
	page    func(ctx context.Context, client *sdk.ClientSession, cursor string) (any, error)
	add     func(item json.RawMessage)
}

func (r *reader) lists() []list {
	offers := cmp.Or(r.session.client.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
	return []list{
		// Some servers have tools without saying so.
		{"tools", true, func(ctx context.Context, c *sdk.ClientSession, cursor string) (any, error) {
			return c.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		}, r.addTool},
		{"resources", offers.Resources != nil, func(ctx context.Context, c *sdk.ClientSession, cursor string) (any, error) {
			return c.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		}, r.addResource},
		{"resourceTemplates", offers.Resources != nil, func(ctx context.Context, c *sdk.ClientSession, cursor string) (any, error) {
			return c.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
		}, r.addResource},
		{"prompts", offers.Prompts != nil, func(ctx context.Context, c *sdk.ClientSession, cursor string) (any, error) {
			return c.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
		}, r.addPrompt},
	}
}

// readAll doesn't let a list that is only inventory take the tools with it.
func (r *reader) readAll(ctx context.Context) *fault {
	for _, l := range r.lists() {
		if !l.offered {
			continue
		}
		switch f := r.readPages(ctx, l); {
		case f == nil || f.rpcCode == jsonrpc.CodeMethodNotFound:
		case l.key != "tools" && f.delivery == capability.Answered:
			r.warn("the server's %s could not be listed: %s", l.key, f.message)
		default:
			f.message = "listing its " + l.key + ": " + f.message
			return f
		}
	}
	return nil
}

func (r *reader) readPages(ctx context.Context, l list) *fault {
	seen := map[string]bool{}
	for cursor := ""; ; {
		raw, f := r.session.do(ctx, func(ctx context.Context, client *sdk.ClientSession) error {
			_, err := l.page(ctx, client, cursor)
			return err
		})
		if f != nil {
			return f
		}
		var page map[string]json.RawMessage
		var items []json.RawMessage
		if json.Unmarshal(raw, &page) != nil || page[l.key] != nil && json.Unmarshal(page[l.key], &items) != nil {
			return faultf(capability.Answered, codeInvalidOutput, "the answer is not a list: %s", r.session.quote(raw))
		}
		for _, item := range items {
			l.add(r.session.source.Auth.HideOutput(item))
		}
		seen[cursor], cursor, r.budget = true, "", r.budget-len(raw)
		switch _ = json.Unmarshal(page["nextCursor"], &cursor); {
		case cursor == "":
			return nil
		case seen[cursor] || len(seen) >= maxPages || r.budget < 0:
			r.warn("the server's list of %s doesn't end; only its first %d pages were read", l.key, len(seen))
			return nil
		}
	}
}

func (r *reader) warn(format string, args ...any) {
	r.listing.Diagnostics = append(r.listing.Diagnostics,
		diag.Warning(diag.CapabilityMissing, "", "%s", r.session.hide(fmt.Sprintf(format, args...))))
}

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
	// maxPages bounds one list, for a server whose cursors never end.
	maxPages = 10_000
	// maxReads bounds how often List reads a listing that changes while it is read.
	maxReads = 3
)

// snapshot is a listing as one session showed it at one moment. Nobody modifies
// one once it is in source.listed.
type snapshot struct {
	listing *capability.Listing
	// tools holds the traits of each tool, by its name.
	tools   map[string]toolTraits
	session *session
	// changes is the session's count of changes before the listing was read.
	changes int64
}

// toolTraits is what a call must know of its tool.
type toolTraits struct {
	// form is that of the tool's output.
	form string
	// marks is nil unless some arguments are headers too.
	marks *headerMarks
	// needsTasks says that the server takes a call only as a task.
	needsTasks bool
}

// current reports whether there has been no sign of change since. A nil snapshot is not current.
func (s *snapshot) current() bool {
	if s == nil || !s.session.usable() {
		return false
	}
	return s.session.changes.Load() == s.changes
}

// List reads from the server only on a new session, or after a sign of change.
func (s *source) List(ctx context.Context) (*capability.Listing, error) {
	s.shared.retireOutdated(ctx)
	if latest := s.listed.Load(); latest.current() {
		return latest.listing, nil
	}
	if !s.listMu.lock(ctx) {
		return nil, ctx.Err()
	}
	defer s.listMu.unlock()
	for range maxReads {
		if s.listed.Load().current() {
			break
		}
		f := s.shared.use(ctx, func(sess *session) *fault { return s.readListing(ctx, sess) })
		if f != nil {
			return nil, f.listError()
		}
	}
	return s.listed.Load().listing, nil
}

// Refresh makes the next List read again. It keeps the session, and with it the server's state.
func (s *source) Refresh(context.Context) error {
	if sess := s.shared.session.Load(); sess != nil {
		sess.changes.Add(1)
	}
	return nil
}

// traitsOf returns the zero value for a tool that this process has not seen listed.
func (s *source) traitsOf(tool string) toolTraits {
	if latest := s.listed.Load(); latest != nil {
		return latest.tools[tool]
	}
	return toolTraits{}
}

// readListing replaces source.listed with what the server lists. The caller holds listMu.
func (s *source) readListing(ctx context.Context, sess *session) *fault {
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout)
	defer cancel()
	r := &listingReader{
		snapshot: snapshot{
			listing: &capability.Listing{},
			tools:   map[string]toolTraits{},
			session: sess,
			changes: sess.changes.Load(),
		},
		bytesLeft: s.maxMessageBytes(),
	}
	if f := r.readAll(ctx); f != nil {
		if f.code == codeTimeout {
			f.message += fmt.Sprintf("; a listing may take %v (connect_timeout)%s",
				s.connectTimeout, sess.transport.stderrSuffix())
		}
		return f
	}
	// Callers compare pointers to see whether a listing has changed.
	if last := s.listed.Load(); last != nil && reflect.DeepEqual(last.listing, r.listing) {
		r.listing = last.listing
	}
	s.listed.Store(&r.snapshot)
	return nil
}

// listingReader builds one snapshot.
type listingReader struct {
	snapshot
	// bytesLeft is how many more bytes the pages of all lists may have.
	bytesLeft int
}

// pagedList is one of a server's lists.
type pagedList struct {
	// key is the member of a page that holds the items.
	key string
	// required says that the source is of no use without this list.
	required bool
	request  func(ctx context.Context, client *sdk.ClientSession, cursor string) (any, error)
	add      func(item json.RawMessage)
}

// lists returns the lists that the server offers. Tools are always among them,
// since some servers have tools without saying so.
func (r *listingReader) lists() []pagedList {
	lists := []pagedList{{key: "tools", required: true, request: listTools, add: r.addTool}}
	offers := cmp.Or(r.session.client.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
	if offers.Resources != nil {
		lists = append(lists,
			pagedList{key: "resources", request: listResources, add: r.addResource},
			pagedList{key: "resourceTemplates", request: listResourceTemplates, add: r.addResource})
	}
	if offers.Prompts != nil {
		lists = append(lists, pagedList{key: "prompts", request: listPrompts, add: r.addPrompt})
	}
	return lists
}

func listTools(ctx context.Context, client *sdk.ClientSession, cursor string) (any, error) {
	return client.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
}

func listResources(ctx context.Context, client *sdk.ClientSession, cursor string) (any, error) {
	return client.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
}

func listResourceTemplates(ctx context.Context, client *sdk.ClientSession, cursor string) (any, error) {
	return client.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
}

func listPrompts(ctx context.Context, client *sdk.ClientSession, cursor string) (any, error) {
	return client.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
}

// readAll reads every list. If the server refuses one that is not required, that
// is a warning, so that its tools stay usable.
func (r *listingReader) readAll(ctx context.Context) *fault {
	for _, list := range r.lists() {
		f := r.readList(ctx, list)
		if f == nil || f.rpcCode == jsonrpc.CodeMethodNotFound {
			continue
		}
		if list.required || f.delivery != capability.Answered {
			f.message = "listing its " + list.key + ": " + f.message
			return f
		}
		r.warn("the server's %s could not be listed: %s", list.key, f.message)
	}
	return nil
}

// readList reads page after page. Of a list that doesn't end, it keeps what it has read.
func (r *listingReader) readList(ctx context.Context, list pagedList) *fault {
	seen := map[string]bool{}
	cursor := ""
	for {
		seen[cursor] = true
		next, f := r.readPage(ctx, list, cursor)
		if f != nil {
			return f
		}
		if next == "" {
			return nil
		}
		endless := seen[next] || len(seen) >= maxPages || r.bytesLeft < 0
		if endless {
			r.warn("the server's list of %s doesn't end; only its first %d pages were read", list.key, len(seen))
			return nil
		}
		cursor = next
	}
}

// readPage adds the items of one page. It returns the next page's cursor, which is empty after the last.
func (r *listingReader) readPage(ctx context.Context, list pagedList, cursor string) (next string, f *fault) {
	raw, f := r.session.do(ctx, func(ctx context.Context, client *sdk.ClientSession) error {
		_, err := list.request(ctx, client, cursor)
		return err
	})
	if f != nil {
		return "", f
	}
	var page map[string]json.RawMessage
	var items []json.RawMessage
	err := json.Unmarshal(raw, &page)
	if err == nil && page[list.key] != nil {
		err = json.Unmarshal(page[list.key], &items)
	}
	if err != nil {
		return "", invalidOutput("the answer is not a list: %s", r.session.quote(raw))
	}
	for _, item := range items {
		list.add(r.session.source.Auth.HideOutput(item))
	}
	r.bytesLeft -= len(raw)
	_ = json.Unmarshal(page["nextCursor"], &next) // A cursor that is no string counts as absent.
	return next, nil
}

// warn records in the listing that something was left out of it.
func (r *listingReader) warn(format string, args ...any) {
	message := r.session.hide(fmt.Sprintf(format, args...))
	r.listing.Diagnostics = append(r.listing.Diagnostics, diag.Warning(diag.CapabilityMissing, "", "%s", message))
}

package wfcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/clients"
	"github.com/wf/wf/wfcli/internal/object"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Usage:     "Add the MCP servers of a Claude Desktop or OpenCode config as stored sources.",
		ArgsUsage: "FILE",
		Action:    action((*session).importSources),
	}
}

// importedItem says what became of one server.
type importedItem struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Status is added, skipped or failed.
	Status     string `json:"status"`
	AuthRecord string `json:"auth_record,omitempty"`
}

// importReply is the reply of "wf source import".
type importReply struct {
	Items       []importedItem    `json:"items"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
	NextActions []diag.NextAction `json:"next_actions,omitempty"`
}

func (s *session) importSources() error {
	if s.cli.NArg() != 1 {
		return s.usagef("'%s' takes one FILE", s.cli.Command.HelpName)
	}
	f, err := s.readFile(s.cli.Args().First())
	if err != nil {
		return err
	}
	document, err := f.parseSecrets()
	if err != nil {
		return err
	}
	entries, err := s.serversIn(f, document)
	if err != nil {
		return err
	}
	reply := importReply{Diagnostics: []diag.Diagnostic{}}
	err = s.withTarget(f.locate, func(_ context.Context, t *target) (json.RawMessage, error) {
		for _, entry := range entries {
			if err := reply.importServer(t, entry); err != nil {
				return nil, err
			}
		}
		if keys := clients.IgnoredKeys(document); keys != "" {
			warning := diag.Warning(diag.InvalidConfig, "", "only the servers are imported, and not %s", keys)
			reply.Diagnostics = append(reply.Diagnostics, warning)
		}
		return object.Encode(reply), nil
	})
	if err != nil {
		return err
	}
	if diag.HasErrors(reply.Diagnostics) {
		return errReported
	}
	return nil
}

// serversIn reads a client's config. One without servers is an error.
func (s *session) serversIn(f file, document json.RawMessage) ([]clients.Server, error) {
	dir, err := filepath.Abs(filepath.Dir(f.name))
	if err != nil {
		return nil, err
	}
	entries := clients.Read(document, dir, s.isOwnURL)
	if len(entries) == 0 {
		return nil, fmt.Errorf(`%s has no MCP servers under "mcpServers" (Claude Desktop) or "mcp" (OpenCode)`, f.name)
	}
	return entries, nil
}

// importServer stores one server, and notes in the reply how that went. It
// returns only an error that would stop every other server too.
func (r *importReply) importServer(t *target, entry clients.Server) error {
	err := entry.Err
	if err == nil {
		err = storeServer(t, entry)
	}
	item := importedItem{Name: entry.Name, ID: entry.ID}
	skip, isSkipped := errors.AsType[clients.Skip](err)
	switch {
	case err == nil:
		item.Status = "added"
		item.AuthRecord = entry.RecordID
		r.warn(entry, entry.Notes...)
		r.suggestRefresh(entry)
	case isSkipped:
		item.Status = "skipped"
		r.warn(entry, string(skip))
	case stopsImport(t, err):
		return err
	default:
		item.Status = "failed"
		r.Diagnostics = append(r.Diagnostics, diag.Problem(diag.InvalidConfig, entry.Path, "%s: %v", entry.Name, err))
	}
	r.Items = append(r.Items, item)
	return nil
}

func stopsImport(t *target, err error) bool {
	isClosed := t.ctx.Err() != nil
	return isClosed || errors.Is(err, rpcfront.ErrUnreachable) || diag.AsError(err).Code == diag.Forbidden
}

func (r *importReply) warn(entry clients.Server, notes ...string) {
	for _, note := range notes {
		r.Diagnostics = append(r.Diagnostics, diag.Warning(diag.InvalidConfig, entry.Path, "%s: %s", entry.Name, note))
	}
}

// suggestRefresh suggests trying the first source that is enabled. The import itself starts none.
func (r *importReply) suggestRefresh(entry clients.Server) {
	if len(r.NextActions) > 0 || entry.Disabled {
		return
	}
	r.NextActions = []diag.NextAction{{
		Operation: "source.refresh",
		Params:    fields{"id": entry.ID},
		Why:       "start one, and see whether it works",
	}}
}

// storeServer never changes a source that exists, nor a record that one uses.
// The record goes first, so that an import that was cut off can be run again.
func storeServer(t *target, entry clients.Server) error {
	existing, err := t.listAll("source.list")
	if err != nil {
		return err
	}
	if anyHas(existing, "id", entry.ID) {
		return clients.Skip(fmt.Sprintf("there is a source %q already, which is left as it is", entry.ID))
	}
	if entry.Record != nil {
		if anyHas(existing, "auth_record", entry.RecordID) {
			return fmt.Errorf("another source uses the auth record %q", entry.RecordID)
		}
		if _, err := t.call("auth.set", fields{"id": entry.RecordID, "record": entry.Record}); err != nil {
			return err
		}
	}
	_, err = t.call("source.add", fields{"source": entry.Source, "idle": true})
	if err != nil && entry.Record != nil {
		// This is refused if the source was added after all.
		_, _ = t.call("auth.delete", fields{"id": entry.RecordID, "confirm": true})
	}
	return err
}

// anyHas reports whether one of the items has a member with that name and text.
func anyHas(items []object.Object, name, text string) bool {
	return slices.ContainsFunc(items, func(item object.Object) bool { return item.Text(name) == text })
}

// isOwnURL reports whether an address is the MCP endpoint of the target, or of a server on this config.
func (s *session) isOwnURL(u *url.URL) bool {
	cfg, err := s.config()
	if err != nil {
		return false
	}
	cfg, err = cfg.Resolved()
	if err != nil {
		return false
	}
	if address, _, _ := s.remote(cfg); address != "" && isMCPBeside(u, address) {
		return true
	}
	return slices.ContainsFunc(cfg.Server.Transports, func(t config.Transport) bool { return servesMCPAt(t, u) })
}

// isMCPBeside reports whether u is rpcAddress with "mcp" as the last part of its path.
func isMCPBeside(u *url.URL, rpcAddress string) bool {
	rpc, err := url.Parse(rpcAddress)
	if err != nil || rpc.Host != u.Host {
		return false
	}
	return path.Dir(rpc.Path) == path.Dir(u.Path) && path.Base(u.Path) == "mcp"
}

func servesMCPAt(t config.Transport, u *url.URL) bool {
	if t.Kind != config.MCPHTTP {
		return false
	}
	sameHost := config.IsLoopback(u.Hostname()) || u.Hostname() == t.Host
	samePort := strconv.Itoa(*t.Port) == cmp.Or(u.Port(), "80")
	return sameHost && samePort && t.Path == path.Clean(u.Path)
}

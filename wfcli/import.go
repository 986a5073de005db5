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
	"github.com/wf/wf/wfcli/internal/view"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Usage:     "Add the MCP servers of a Claude Desktop or OpenCode config as stored sources.",
		ArgsUsage: "FILE", Action: action((*session).importSources),
	}
}

type importedItem struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Status is added, skipped or failed.
	Status     string `json:"status"`
	AuthRecord string `json:"auth_record,omitempty"`
}

type importReply struct {
	Items       []importedItem    `json:"items"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
	NextActions []diag.NextAction `json:"next_actions,omitempty"`
}

func (s *session) importSources() error {
	if s.cli.NArg() != 1 {
		return s.usagef("'%s' takes one FILE", s.cli.Command.HelpName)
	}
	document, read, err := s.readSecretFile(s.cli.Args().First())
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(filepath.Dir(read.name))
	if err != nil {
		return err
	}
	servers := clients.Read(document, dir, s.isOwnURL)
	if len(servers) == 0 {
		return fmt.Errorf(`%s has no MCP servers under "mcpServers" (Claude Desktop) or "mcp" (OpenCode)`, read.name)
	}
	reply := importReply{Diagnostics: []diag.Diagnostic{}}
	locate := func(d diag.Diagnostic) view.Place { return read.place(d.Path) } // It quotes no line, which may hold a secret.
	err = s.converse(locate, func(_ context.Context, t *target) (json.RawMessage, error) {
		for _, server := range servers {
			if err := reply.add(t, server); err != nil {
				return nil, err
			}
		}
		return object.Encode(reply), nil
	})
	if err == nil && diag.HasErrors(reply.Diagnostics) {
		return errReported
	}
	return err
}

// add reports what is wrong with one server, and returns only what would stop every other too.
func (r *importReply) add(t *target, server clients.Server) error {
	item, notes := importedItem{Name: server.Name, ID: server.ID, Status: "added"}, server.Notes
	err := server.Err
	if err == nil {
		err = storeServer(t, server)
	}
	skip, skipped := errors.AsType[clients.Skip](err)
	switch {
	case err == nil:
		item.AuthRecord = server.RecordID
		if len(r.NextActions) == 0 && !server.Disabled {
			r.NextActions = []diag.NextAction{{Operation: "source.refresh", Params: fields{"id": server.ID}, Why: "start one, and see whether it works"}}
		}
	case skipped:
		item.Status, notes = "skipped", []string{string(skip)}
	case errors.Is(err, rpcfront.ErrUnreachable), diag.AsError(err).Code == diag.Forbidden, t.ctx.Err() != nil:
		return err
	default:
		item.Status, notes = "failed", nil
		r.Diagnostics = append(r.Diagnostics, diag.Problem(diag.InvalidConfig, server.Path, "%s: %v", server.Name, err))
	}
	for _, note := range notes {
		r.Diagnostics = append(r.Diagnostics, diag.Warning(diag.InvalidConfig, server.Path, "%s: %s", server.Name, note))
	}
	r.Items = append(r.Items, item)
	return nil
}

// storeServer never changes a source that exists, nor a record that one uses.
// The record goes first, so that an import that was cut off can be run again.
func storeServer(t *target, server clients.Server) error {
	sources, err := t.all("source.list")
	if err != nil {
		return err
	}
	if slices.ContainsFunc(sources, func(s object.Object) bool { return s.Text("id") == server.ID }) {
		return clients.Skip(fmt.Sprintf("there is a source %q already, which is left as it is", server.ID))
	}
	if server.Record != nil {
		if slices.ContainsFunc(sources, func(s object.Object) bool { return s.Text("auth_record") == server.RecordID }) {
			return fmt.Errorf("another source uses the auth record %q", server.RecordID)
		}
		if _, err := t.call("auth.set", fields{"id": server.RecordID, "record": server.Record}); err != nil {
			return err
		}
	}
	if _, err = t.call("source.add", fields{"source": server.Source, "idle": true}); err != nil && server.Record != nil {
		_, _ = t.call("auth.delete", fields{"id": server.RecordID, "confirm": true}) // It is refused if the source was added after all.
	}
	return err
}

// all returns the items of every page of a list.
func (t *target) all(operation string) (items []object.Object, err error) {
	for cursor := ""; ; {
		reply, err := t.call(operation, fields{"limit": 1000, "cursor": cursor})
		page := object.Parse(reply)
		for _, item := range object.List(page.Get("items")) {
			items = append(items, object.Parse(item))
		}
		if cursor = page.Text("next_cursor"); cursor == "" {
			return items, err
		}
	}
}

// isOwnURL reports whether an address is that of the target, or of a server on this config.
func (s *session) isOwnURL(u *url.URL) bool {
	cfg, err := s.config()
	if err == nil {
		cfg, err = cfg.Resolved()
	}
	if err != nil {
		return false
	}
	if address, _, _ := s.remote(cfg); address != "" {
		if own, err := url.Parse(address); err == nil && own.Host == u.Host && path.Dir(own.Path) == path.Dir(u.Path) && path.Base(u.Path) == "mcp" {
			return true
		}
	}
	return slices.ContainsFunc(cfg.Server.Transports, func(t config.Transport) bool {
		return t.Kind == config.MCPHTTP && strconv.Itoa(*t.Port) == cmp.Or(u.Port(), "80") && t.Path == path.Clean(u.Path) &&
			(config.IsLoopback(u.Hostname()) || u.Hostname() == t.Host)
	})
}

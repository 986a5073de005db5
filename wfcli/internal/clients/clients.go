// Package clients turns the servers in an MCP client's config into sources and auth records.
package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/wfcli/internal/object"
)

const maxIDBytes = 100

type fields = map[string]any

// Server is one entry of a config.
type Server struct {
	// Name is its key, and Path its JSON Pointer.
	Name, Path string
	// ID is Name, made fit for a capability's name and unique in the file.
	ID       string
	Disabled bool
	// Source is for source.add. Record is for auth.set, and nil if none is needed.
	Source, Record fields
	RecordID       string
	// Notes say what the user should know or do.
	Notes []string
	// Err says why it can't be imported, and repeats none of its values.
	Err error
}

// Skip is the error of an entry that is left out on purpose.
type Skip string

func (s Skip) Error() string { return string(s) }

// Read returns the servers of a config that lies in dir, in their order. isOwn tells wf's own address.
func Read(document json.RawMessage, dir string, isOwn func(*url.URL) bool) (servers []Server) {
	var entries []entry
	// The last is VS Code's, whose entries are like Claude Desktop's.
	for _, key := range []string{"mcpServers", "mcp", "servers"} {
		for _, member := range object.Parse(object.Parse(document).Get(key)) {
			servers = append(servers, Server{Name: member.Name, Path: string(jsontext.Pointer("/" + key).AppendToken(member.Name))})
			entries = append(entries, entry{given: object.Parse(member.Value), openCode: key == "mcp", dir: dir, isOwn: isOwn})
		}
	}
	name(servers)
	for i, e := range entries {
		e.Server = &servers[i]
		e.Err = e.convert()
	}
	return servers
}

// name lets a name that needs no change keep it, and numbers the others that would clash.
func name(servers []Server) {
	taken := map[string]bool{}
	for i, s := range servers {
		if idOf(s.Name) == s.Name && !taken[s.Name] {
			servers[i].ID, taken[s.Name] = s.Name, true
		}
	}
	for i, s := range servers {
		for n, id := 2, idOf(s.Name); servers[i].ID == ""; n, id = n+1, fmt.Sprintf("%s-%d", idOf(s.Name), n) {
			if !taken[id] {
				servers[i].ID, taken[id] = id, true
			}
		}
	}
}

func idOf(name string) string {
	id := regexp.MustCompile(`[^\pL\pM\pN_.-]+`).ReplaceAllString(name, "-")
	id = strings.ToValidUTF8(id[:min(len(id), maxIDBytes)], "")
	if id = cmp.Or(strings.Trim(id, "-."), "server"); strings.HasPrefix(id, "wf.") {
		return "imported." + id
	}
	return id
}

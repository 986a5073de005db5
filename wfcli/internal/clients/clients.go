package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/internal/lazy"
	"github.com/wf/wf/wfcli/internal/object"
)

// maxIDBytes is the length at which a server's name is cut to make its id.
const maxIDBytes = 100

// fields is a JSON object that is being built.
type fields = map[string]any

// Server is one entry of a config.
type Server struct {
	// Name is its key, and Path its JSON Pointer.
	Name, Path string
	// ID is Name, made fit for a capability's name and unique in the file.
	ID       string
	Disabled bool
	// Source is for source.add.
	Source fields
	// Record is for auth.set, under RecordID. It is nil if none is needed.
	Record   fields
	RecordID string
	// Notes say what the user should know or do.
	Notes []string
	// Err says why it can't be imported, and repeats none of its values.
	Err error
}

// Skip is the error of an entry that is left out on purpose.
type Skip string

func (s Skip) Error() string { return string(s) }

// The keys under which the clients list their servers. VS Code's entries are like Claude Desktop's.
const (
	claudeDesktopKey = "mcpServers"
	openCodeKey      = "mcp"
	vsCodeKey        = "servers"
)

var serverKeys = []string{claudeDesktopKey, openCodeKey, vsCodeKey}

// Read returns the servers of a config that lies in dir, in their order.
// isOwn reports whether an address is that of wf itself, which is not imported.
func Read(document json.RawMessage, dir string, isOwn func(*url.URL) bool) []Server {
	var servers []Server
	var entries []entry
	config := object.Parse(document)
	for _, key := range serverKeys {
		for _, member := range config.Object(key) {
			pointer := jsontext.Pointer("/" + key).AppendToken(member.Name)
			servers = append(servers, Server{Name: member.Name, Path: string(pointer)})
			entries = append(entries, entry{
				given:    object.Parse(member.Value),
				openCode: key == openCodeKey,
				dir:      dir,
				isOwn:    isOwn,
			})
		}
	}
	assignIDs(servers)
	for i, e := range entries {
		e.Server = &servers[i]
		e.Err = e.convert()
		e.noteIgnoredKeys()
	}
	return servers
}

// assignIDs lets a name that needs no change keep it, and numbers the others that would clash.
func assignIDs(servers []Server) {
	taken := map[string]bool{}
	for i, s := range servers {
		if idOf(s.Name) == s.Name && !taken[s.Name] {
			servers[i].ID = s.Name
			taken[s.Name] = true
		}
	}
	for i, s := range servers {
		if s.ID == "" {
			id := freeID(idOf(s.Name), taken)
			servers[i].ID = id
			taken[id] = true
		}
	}
}

// freeID returns the first of wanted, wanted-2, wanted-3 and so on that is not taken.
func freeID(wanted string, taken map[string]bool) string {
	id := wanted
	for n := 2; taken[id]; n++ {
		id = fmt.Sprintf("%s-%d", wanted, n)
	}
	return id
}

var notInID = lazy.Regexp(`[^\pL\pM\pN_.-]+`)

// idOf makes a valid source id of any name.
func idOf(name string) string {
	id := notInID().ReplaceAllString(name, "-")
	id = strings.ToValidUTF8(id[:min(len(id), maxIDBytes)], "")
	id = cmp.Or(strings.Trim(id, "-."), "server")
	if strings.HasPrefix(id, "wf.") { // That prefix is reserved for wf's own sources.
		return "imported." + id
	}
	return id
}

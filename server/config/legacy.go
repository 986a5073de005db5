package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
)

const legacyFile = "wf_mcp.config.json"

// Migrate returns a config file in the current shape, as indented JSON. Paths stay
// relative and variables unexpanded; comments are lost. An empty path means
// $WF_CONFIG, else ./wf_mcp.config.json, else ./wf.config.json.
func Migrate(path string) ([]byte, error) {
	path = cmp.Or(path, os.Getenv("WF_CONFIG"), existing(legacyFile), existing(defaultFile), legacyFile)
	c, err := read(path)
	if err != nil {
		return nil, err
	}
	if _, err := c.Resolved(); err != nil {
		return nil, err
	}
	c.Version = 1
	compact, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	indented, err := jsontext.AppendFormat(nil, compact, jsontext.WithIndent("  "))
	if err != nil {
		return nil, err
	}
	return append(indented, '\n'), nil
}

// legacyConfig is the shape of wf_mcp.config.json, which has only a store and MCP sources.
type legacyConfig struct {
	StoreRoot   string       `json:"store_root"`
	Connections []connection `json:"connections"`
}

type connection struct {
	ID string `json:"id"`
	sourceIdentity
	Metadata struct {
		Transport string `json:"transport"`
		mcpEndpoint
	} `json:"metadata"`
}

// sourceIdentity and mcpEndpoint are the keys that both shapes have, in different places.
type sourceIdentity struct {
	Server  string `json:"server,omitempty"`
	Account string `json:"account,omitempty"`
	Enabled *bool  `json:"enabled,omitempty"`
}

type mcpEndpoint struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

func isLegacy(value []byte) bool {
	var keys map[string]json.RawMessage
	_ = json.Unmarshal(value, &keys) // A value that is not an object has no keys.
	hasLegacyKey := keys["connections"] != nil || keys["store_root"] != nil
	return hasLegacyKey && keys["server"] == nil
}

// fromLegacy fills c from a legacy file, and returns that file's problems.
func (c *Config) fromLegacy(value []byte) []diag.Diagnostic {
	var file legacyConfig
	r := resolver{problems: jsonfile.Decode(value, &file)}
	c.legacy = true
	if file.StoreRoot != "" {
		c.Server.Store = Store{Kind: Filesystem, Root: file.StoreRoot}
	}
	for i, conn := range file.Connections {
		c.Server.Sources = append(c.Server.Sources, r.connection(conn, fmt.Sprintf("/connections/%d", i)))
	}
	return r.problems
}

// connection converts a legacy connection to a source of the kind mcp.
func (r *resolver) connection(conn connection, at string) core.SourceSpec {
	var settings struct {
		sourceIdentity
		Transport struct {
			Kind string `json:"kind"`
			mcpEndpoint
		} `json:"transport"`
	}
	settings.sourceIdentity = conn.sourceIdentity
	settings.Transport.mcpEndpoint = conn.Metadata.mcpEndpoint
	written := conn.Metadata.Transport
	settings.Transport.Kind = transportKind(written, conn.Metadata.URL)
	if settings.Transport.Kind == "" {
		hint := diag.Hint(written, []string{"stdio", "http", "sse"})
		r.report(at+"/metadata/transport", "unknown transport %q%s", written, hint)
	}
	encoded, _ := json.Marshal(settings) // Strings and booleans always encode.
	return core.SourceSpec{ID: conn.ID, Kind: "mcp", Settings: encoded}
}

// transportKind returns "" for a spelling that it doesn't know.
func transportKind(written, url string) string {
	folded := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(written))
	switch folded {
	case "stdio", "sse":
		return folded
	case "http", "https", "streamable", "streamablehttp", "httpstream", "httpstreamable":
		return "http"
	case "":
		if url != "" {
			return "http"
		}
		return "stdio"
	}
	return ""
}

// legacyPointer returns where a legacy file has what the current shape has at pointer.
func legacyPointer(pointer string) string {
	if strings.HasPrefix(pointer, "/server/store") {
		return "/store_root"
	}
	if rest, ok := strings.CutPrefix(pointer, "/server/sources"); ok {
		moved := strings.NewReplacer("/transport/kind", "/metadata/transport", "/transport", "/metadata")
		return "/connections" + moved.Replace(rest)
	}
	return pointer
}

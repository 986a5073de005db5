// Package clients turns the servers in an MCP client's config into sources and
// auth records, for "wf source import". It knows the configs of Claude Desktop,
// OpenCode and VS Code. It only converts; the command stores the result.
//
// Such a config often holds secrets, so two rules hold:
//
//   - The values of environment variables and headers go into an auth record,
//     which is stored encrypted. Only a value that refers to a variable stays
//     in the source's settings.
//   - Notes and errors don't repeat those values.
//
// One entry's error doesn't stop the others. Whatever an entry says is honoured, or named in its
// notes: the conversion takes each key that it uses, and ignored.go names the rest.
//
// Start reading at [Read]. entry.go converts one server, secrets.go decides
// what is a secret, and variables.go rewrites references to variables and files.
package clients

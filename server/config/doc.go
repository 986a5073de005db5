// Package config reads wf's config file, which docs/config.md describes key by key.
//
// A config passes through two stages. Reading (load.go) decodes JSON or YAML into a
// Config, and refuses unknown keys; a file in the legacy shape is converted on the
// way (legacy.go). Resolving (resolve.go, and a file for each larger section) checks
// the values, fills in the defaults and makes the paths absolute. Load does both. A
// program may also build a Config itself, since the server resolves what it is given.
//
// These always hold:
//
//   - Resolving reports every problem, not only the first. Each has a JSON Pointer,
//     which Config.Refusal turns into the file's name and line.
//   - Resolving changes nothing in the Config that it is given, and resolving twice
//     gives the same result as once.
//   - A Config names the variables that hold tokens and database URLs, and never
//     holds their values. The server reads them when it needs them.
//
// A source's own settings are not checked here, but by its family in the package sources.
//
// To add a key, give it a field in config.go, a check in the resolver, and an entry
// in configs/config.schema.json and docs/config.md.
package config

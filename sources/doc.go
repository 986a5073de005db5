// Package sources is the catalog: every source of capabilities that a server
// has, with its health and its listing.
//
// A source comes from one of four places. The platform's are always there. So are
// those that a Go program adds (Options.Custom). The config's change only with Reload,
// and these three together are called fixed. Stored ones live in a registry, which other processes may change.
//
// The code that speaks to a source is its family, a package under internal. The
// catalog wraps each source in an entry, which adds what every family needs:
// status and backoff, the cached listing, and the hiding of secrets.
//
// # Where to start reading
//
//   - catalog.go: Catalog.Call, Catalog.Index and Catalog.Listing, which look an entry up.
//   - entry.go: entry.send, where a call goes out.
//   - prepare.go: how a source and a run's session are made ready before a call.
//   - health.go: how an entry learns that its source is up or down.
//   - build.go and spec.go: how settings become entries.
//   - registry.go and update.go: stored sources. reload.go: the config's.
//   - replace.go: how a changed source takes over from the old one.
//   - families.go: the table of families. Package internal/family has their contract.
//
// # Invariants
//
//   - New starts and reaches no source. Each connects at its first use.
//   - The catalog never repeats a call. One that it refuses is capability.Unsent,
//     and one whose source panics is capability.Unanswered.
//   - Every result loses the source's secrets before it leaves the catalog.
//   - The settings that a source was made from never change. A changed source gets a
//     new entry, and the old one is closed once its calls in flight have ended.
//
// # Concurrency
//
// The table of entries and each entry's state are immutable values behind atomic
// pointers, so a call to a healthy source waits for none of the catalog's locks,
// unless it is the one in a second that reads the registry. Catalog.mu and
// entry.mu order those who replace them.
//
// Two kinds of goroutine outlive the call that starts them. An entry owns its
// attempt to list a source, which entry.close cancels and waits for. The Catalog
// owns those that close replaced entries, which Catalog.Close waits for.
package sources

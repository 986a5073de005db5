version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, misspell, nolintlint, rowserrcheck, unconvert]
  settings:
    misspell:
      ignore-rules: [cancelled]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local|LoadLocation)$
          msg: the machine knows the time only from its events
        - pattern: ^(fmt\.(Print|Fprint|Scan|Fscan).*|print|println)$
          msg: the machine does no I/O
    depguard:
      # Imports point inward: see docs/architecture.md. Tests may wire what they need.
      rules:
        core:
          files: ["${base-path}/core/**", "!$test"]
          deny:
            - {pkg: github.com/wf/wf/sources, desc: core imports no sibling}
            - {pkg: github.com/wf/wf/store, desc: core imports no sibling}
            - {pkg: github.com/wf/wf/mcpfront, desc: core imports no sibling}
            - {pkg: github.com/wf/wf/rpcfront, desc: core imports no sibling}
            - {pkg: database/sql, desc: core reaches a database through record}
            - {pkg: modernc.org, desc: core reaches a database through record}
            - {pkg: github.com/modelcontextprotocol, desc: core knows no protocol}
            - {pkg: github.com/sourcegraph/jsonrpc2, desc: core knows no protocol}
        journal:
          # It is only types and their encoding.
          files: ["${base-path}/core/internal/journal/**", "!$test"]
          list-mode: strict
          allow:
            - cmp
            - crypto/sha256
            - encoding/hex
            - errors
            - fmt
            - math$
            - strconv
            - strings
            - time
            - github.com/go-json-experiment/json
            - github.com/wf/wf/core/diag
            - github.com/wf/wf/core/internal/value
        machine:
          # It is pure: no context, store, log, lock or randomness. Forbidigo keeps out the clock.
          files: ["${base-path}/core/internal/machine/**", "!$test"]
          list-mode: strict
          allow:
            - cmp
            - container/heap
            - crypto/sha256
            - encoding/binary
            - encoding/hex
            - errors
            - fmt
            - iter
            - maps
            - math$
            - reflect
            - slices
            - strconv
            - strings
            - time
            - unicode/utf8
            - github.com/go-json-experiment/json
            - github.com/wf/wf/core/diag
            - github.com/wf/wf/core/internal/check
            - github.com/wf/wf/core/internal/expr
            - github.com/wf/wf/core/internal/journal
            - github.com/wf/wf/core/internal/schema
            - github.com/wf/wf/core/internal/snapshot
            - github.com/wf/wf/core/internal/value
            - github.com/wf/wf/core/internal/workflow
            - github.com/wf/wf/internal/tracing
        replay:
          # It reads, so it knows neither the driver nor the sources.
          files: ["${base-path}/core/internal/replay/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/go-json-experiment/json
            - github.com/wf/wf/core/diag
            - github.com/wf/wf/core/record
            - github.com/wf/wf/core/internal/check
            - github.com/wf/wf/core/internal/feature
            - github.com/wf/wf/core/internal/journal
            - github.com/wf/wf/core/internal/machine
            - github.com/wf/wf/core/internal/snapshot
            - github.com/wf/wf/core/internal/value
            - github.com/wf/wf/core/internal/workflow
        driver:
          # It reaches sources and stores only through their ports.
          files: ["${base-path}/core/internal/driver/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/go-json-experiment/json
            - golang.org/x/sync
            - github.com/wf/wf/core/capability
            - github.com/wf/wf/core/diag
            - github.com/wf/wf/core/record
            - github.com/wf/wf/core/internal/check
            - github.com/wf/wf/core/internal/expr
            - github.com/wf/wf/core/internal/feature
            - github.com/wf/wf/core/internal/journal
            - github.com/wf/wf/core/internal/machine
            - github.com/wf/wf/core/internal/persisted
            - github.com/wf/wf/core/internal/replay
            - github.com/wf/wf/core/internal/value
            - github.com/wf/wf/internal/linktoken
            - github.com/wf/wf/internal/stack
            - github.com/wf/wf/internal/tracing
        inside-core:
          files: ["${base-path}/core/internal/**", "!$test"]
          deny:
            - {pkg: github.com/wf/wf/core$, desc: core is the table of operations and sits on top of its parts}
        below-server:
          files: ["${base-path}/{core,sources,store,mcpfront,rpcfront}/**", "!$test"]
          deny:
            - {pkg: github.com/wf/wf/server, desc: server wires the parts}
        below-cli:
          files: ["${base-path}/{core,sources,store,mcpfront,rpcfront,server}/**", "!$test"]
          deny:
            - {pkg: github.com/wf/wf/wfcli, desc: wfcli sits on top}
        not-sources:
          files: ["${base-path}/{store,mcpfront,rpcfront}/**", "!$test"]
          deny:
            - {pkg: github.com/wf/wf/sources, desc: an edge imports core only}
        not-store:
          files: ["${base-path}/{sources,mcpfront,rpcfront}/**", "!$test"]
          deny:
            - {pkg: github.com/wf/wf/store, desc: an edge imports core only}
        not-mcpfront:
          files: ["${base-path}/{sources,store,rpcfront}/**", "!$test"]
          deny:
            - {pkg: github.com/wf/wf/mcpfront, desc: an edge imports core only}
        not-rpcfront:
          files: ["${base-path}/{sources,store,mcpfront}/**", "!$test"]
          deny:
            - {pkg: github.com/wf/wf/rpcfront, desc: an edge imports core only}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: '^core/internal/(machine|journal)/'}
      - {linters: [forbidigo], path: '_test\.go$'}
formatters:
  enable: [gofmt]

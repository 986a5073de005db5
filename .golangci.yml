version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, rowserrcheck, unconvert]
  settings:
    misspell:
      ignore-rules: [cancelled]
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
formatters:
  enable: [gofmt]

workflow: workflow.json
cases:
  - name: finds the TODO lines, and escapes them for the table
    input: {folder: notes}
    mocks:
      list: {output: {result: [home.md, site.md]}}
      each[0].read: {output: {result: ["# Home", "No TODOs here"]}}
      each[1].read: {output: {result: ["# Site", "- TODO: light | dark"]}}
    expect:
      output:
        count: 1
        digest: |
          | note | line | todo |
          | --- | --- | --- |
          | site.md | 2 | light \| dark |

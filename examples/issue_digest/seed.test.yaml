workflow: seed.json
cases:
  - name: files 120 issues
    mocks:
      repo: {output: {status: 201, headers: {}, body: {}}}
      file: {output: {status: 201, headers: {}, body: {}}}
    expect:
      output: {filed: 120}

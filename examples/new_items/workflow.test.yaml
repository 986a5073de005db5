workflow: workflow.json
cases:
  - name: what an earlier run has seen is not announced again
    input: {feed: tuesday.json}
    state: {seen: [r-101, r-102]}
    mocks:
      fetch:
        output:
          result: [{id: r-102, title: Version 1.1}, {id: r-103, title: Version 1.2}, {id: r-103, title: Version 1.2}]
      announce: {}
    expect:
      output: {announced: [r-103], failures: []}
      calls:
        - step: fetch
        - {step: "each[1].announce", input: {text: Version 1.2}}

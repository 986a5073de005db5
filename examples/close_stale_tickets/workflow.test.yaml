workflow: workflow.json
cases:
  - name: two pages, and one ticket is locked
    mocks:
      stale:
        - output:
            tickets:
              - {id: 1, team: web, title: Old logo, idle_days: 200, locked: false}
              - {id: 2, team: web, title: New logo, idle_days: 3, locked: false}
            next_cursor: 2
        - output:
            tickets: [{id: 4, team: api, title: Audit trail, idle_days: 91, locked: true}]
            next_cursor: null
      ask: {outcome: approved}
      close: [{}, {error: ticket 4 is locked}]
    expect:
      output: {closed: [1], failed: [{id: 4, why: ticket 4 is locked}]}

  - name: nothing is closed without approval
    mocks:
      stale: {output: {tickets: [{id: 1, team: web, title: Old logo, idle_days: 200, locked: false}], next_cursor: null}}
      ask: {outcome: rejected}
    expect:
      calls: [{use: tracker.list_tickets}]

  - name: nobody is asked about no tickets
    mocks:
      stale: {output: {tickets: [], next_cursor: null}}
    expect:
      output: {closed: [], failed: []}

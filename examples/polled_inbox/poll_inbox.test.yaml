workflow: poll_inbox.json
cases:
  - name: only a new mail counts as started
    mocks:
      mails: {output: {status: 200, headers: {}, body: {start: 0, messages: [{ID: m1}, {ID: m2}]}}}
      one:
        - output: {id: run_earlier, created: false}
        - output: {id: run_new, created: true}
    expect:
      output: {seen: 2, started: [run_new]}
      calls:
        - step: mails.page[0]
        - input: {deployment: handle_mail.default, input: {id: m1}, key: m1}
        - input: {deployment: handle_mail.default, input: {id: m2}, key: m2}

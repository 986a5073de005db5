workflow: workflow.json
cases:
  - name: approved with a lower amount
    input: &expense {employee: ada@example.com, purpose: Train to Hamburg, amount: 184.5}
    mocks:
      ask: &sent {output: {message_id: 1@example.com}}
      review: {outcome: approved, output: {amount: 150}}
      confirm: *sent
    expect:
      output: {approved: true}
      calls:
        - input:
            to: manager@example.com
            subject: An expense needs your approval
            text: "Pay back 184.5 EUR to ada@example.com?\n\nAnswer here:\nhttps://approval-link.invalid/test\n"
        - input: {to: ada@example.com, subject: Your expense is approved, text: You will get 150 EUR.}

  - name: rejected
    input: *expense
    mocks:
      ask: *sent
      review: {outcome: rejected, output: {reason: No receipt}}
      refuse: *sent
    expect:
      output: {approved: false}
      calls:
        - step: review.ask
        - input: {to: ada@example.com, subject: Your expense is rejected, text: No receipt}

  - name: an answer after a week is too late
    input: *expense
    mocks:
      ask: *sent
      review: {outcome: approved, after: 8d}
      expire: *sent
    expect:
      output: {approved: false}
      calls: [{step: review.ask}, {step: expire}]

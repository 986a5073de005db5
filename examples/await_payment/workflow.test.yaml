workflow: workflow.json
cases:
  - name: paid after one reminder
    input: {order: 1042, customer: ada@example.com}
    mocks:
      paid: [{outcome: timeout}, {output: {amount: 49.9}}]
      remind: {}
      ship: {}
    expect:
      output: {amount: 49.9, reminders: 1}
      calls:
        - {step: remind, input: {order: 1042, customer: ada@example.com}}
        - {step: ship, input: {order: 1042}}

  - name: never paid
    input: {order: 1043, customer: bob@example.com}
    mocks:
      paid: {outcome: timeout}
      remind: {}
    expect:
      error: {message: order 1043 was never paid}
      calls: [{use: shop.remind}, {use: shop.remind}]

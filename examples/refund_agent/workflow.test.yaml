workflow: workflow.json
cases:
  - name: an approved refund is made for the customer who wrote
    input: &complaint {customer: ada, message: The teapot of order 1042 arrived broken.}
    mocks:
      help.turn: &turns
        - output:
            message:
              role: assistant
              content: ""
              tool_calls: [{id: "1", name: shop.refund, input: {order: 1042, reason: broken}}]
        - output:
            message: {role: assistant, content: We have looked into it.}
      help.turn[0].tool[0].approve: {outcome: approved}
      help.turn[0].tool[0]: {output: {item: teapot, cents: 2400, refunded: true}}
    expect:
      output: {answer: We have looked into it.}
      calls:
        - use: ai.chat
        - {use: shop.refund, input: {customer: ada, order: 1042, reason: broken}}
        - use: ai.chat

  - name: a rejected one is not
    input: *complaint
    mocks:
      help.turn: *turns
      help.turn[0].tool[0].approve: {outcome: rejected}
    expect:
      calls: [{use: ai.chat}, {use: ai.chat}]

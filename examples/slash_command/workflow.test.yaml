workflow: workflow.json
cases:
  - name: splits a bill
    input: {user: U1, text: 84.60 4}
    expect:
      output: {understood: true, text: <@U1> paid. Each of you owes 21.15.}

  - name: explains itself when there are no people
    input: {user: U1, text: 84.60 0}
    expect:
      output: {understood: false, text: "Write the amount and the number of people, as in: /split 84.60 4"}

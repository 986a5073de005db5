workflow: workflow.json
cases:
  - name: the corrected answer is sent
    input: {from: ada@example.com, subject: Charged twice, text: Please help.}
    mocks:
      triage: {output: {value: {topic: billing, urgent: true}}}
      draft: {output: {text: Sorry.}}
      review: {outcome: approved, output: {text: We are sorry. You get it back.}}
      send: {output: {message_id: 1@example.com}}
    expect:
      output: {topic: billing, sent: true}
      calls:
        - step: triage
        - step: draft
        - input: {to: ada@example.com, subject: "Re: Charged twice", text: We are sorry. You get it back.}

  - name: spam gets no draft
    input: {from: eve@example.com, subject: You have won, text: Click here.}
    mocks:
      triage: {output: {value: {topic: spam, urgent: false}}}
    expect:
      output: {topic: spam, sent: false}

workflow: handle_mail.json
cases:
  - name: answers the sender
    input: {id: m1}
    mocks:
      read: {output: {status: 200, headers: {}, body: {From: {Address: ada@example.com}, Subject: My order}}}
      answer: {output: {message_id: 1@example.com}}
    expect:
      output: {answered: ada@example.com}
      calls:
        - step: read
        - input: {to: ada@example.com, subject: "Re: My order", text: "Thank you. We have your mail, and will answer within a day."}

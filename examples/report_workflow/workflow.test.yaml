workflow: workflow.json
cases:
  - name: each function gets what the one before has given
    input: {text: "# Review\r\n"}
    mocks:
      read: {output: {text: "# Review\n"}}
      extract:
        output: &report {title: Review, summary: On track., action_items: [], risks: [], followups: []}
      render: {output: {markdown: "# Review\n\nOn track.\n"}}
    expect:
      output: {report: *report, markdown: "# Review\n\nOn track.\n"}
      calls:
        - input: {text: "# Review\r\n"}
        - input: {text: "# Review\n"}
        - input: {report: *report}

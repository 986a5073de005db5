workflow: workflow.json
cases:
  - name: stores the bullet points of each Markdown file
    input: {query: February}
    mocks:
      list: {output: {content: "[FILE] Checkout.md\n[FILE] logo.png\n[DIR] old"}}
      read: {output: {content: "# Checkout\r\n\r\n- Launches on 15 February\r\n* Led by Ada\r\n"}}
      forget: {output: {success: true, message: deleted}}
      store:
        output:
          entities: &notes [{name: Checkout, entityType: note, observations: [Launches on 15 February, Led by Ada]}]
      search: {output: {entities: *notes, relations: []}}
    expect:
      output: {stored: 1, found: *notes}
      calls:
        - step: list
        - input: {path: Checkout.md}
        - input: {entityNames: [Checkout]}
        - input: {entities: *notes}
        - input: {query: February}

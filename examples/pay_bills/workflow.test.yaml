workflow: workflow.yaml
cases:
  - name: a small total needs no approval
    files: {bills: bills.csv}
    input: {due_by: 2027-03-15}
    mocks:
      # A new file has a random id, so a mock stands in for it.
      write:
        output: &workbook
          kind: file
          id: file_k3v7q2m6x4a5b2c7d3e6f4g5h2
          name: payments.xlsx
          content_type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet
          size: 2048
          sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    expect:
      output:
        due:
          - {supplier: Acme Paper, amount: 420, due: 2027-03-01}
          - {supplier: Globex Hosting, amount: 1150.5, due: 2027-03-10}
        total: 1570.5
        workbook: *workbook

  - name: a large total that is rejected gives no workbook
    files: {bills: bills.csv}
    input: {due_by: 2027-03-31}
    mocks:
      approve: {outcome: rejected}
    expect:
      output:
        due:
          - {supplier: Acme Paper, amount: 420, due: 2027-03-01}
          - {supplier: Globex Hosting, amount: 1150.5, due: 2027-03-10}
          - {supplier: Initech Rent, amount: 4800, due: 2027-03-28}
        total: 6370.5

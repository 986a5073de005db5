name: pay_bills
input_schema:
  type: object
  required: [bills, due_by]
  properties:
    bills: {$ref: "wf:file"}
    due_by: {type: string, format: date}
steps:
  - id: read
    use: wf.file.read_table
    input:
      file: ${input.bills}
      types: {supplier: string, amount: number, due: date}
    pages: # A long table comes in pages.
      items: ${page.rows}
      while: ${has(page.next_cursor)}
      next: {cursor: "${page.next_cursor}"}
  - id: due
    value: ${steps.read.filter(bill, bill.due <= input.due_by)}
  - id: total
    value: ${round(sum(steps.due.map(bill, bill.amount)), 2)}
  - id: approve
    if: ${steps.total > 5000}
    interrupt: # The run waits here for a person, for days if need be.
      message: Pay ${size(steps.due)} bills, ${steps.total} in all?
      request: ${steps.due}
      outcomes: [approved, rejected]
    next: {rejected: $end}
  - id: write
    use: wf.file.write_table
    input: {name: payments.xlsx, rows: "${steps.due}"}
output:
  due: ${steps.due}
  total: ${steps.total}
  workbook: ${steps.?write}

openapi: "3.1.0"
info: {title: Business suite, version: "1"}
paths:
  /billing/invoices:
    get:
      operationId: listInvoices
      summary: "List the invoices issued to customers, a page at a time"
      parameters:
        - {name: region, in: query, required: true, schema: {type: string}}
        - {name: status, in: query, schema: {type: string, enum: [open, paid, void]}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 50, default: 10}}
        - {name: cursor, in: query, schema: {type: string}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [data, next_cursor]
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      required: [id, status, due_date, amount_cents, paid_cents, disputed]
                      properties:
                        id: {type: string}
                        status: {type: string, enum: [open, paid, void]}
                        due_date: {type: string, format: date}
                        amount_cents: {type: integer}
                        paid_cents: {type: integer, description: What has been paid so far}
                        disputed: {type: boolean}
                  next_cursor: {type: [string, "null"], description: Null on the last page}
  /billing/invoices/{id}/reminders:
    post:
      operationId: createInvoiceReminder
      summary: Send the customer a payment reminder for one invoice
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [tone], properties: {tone: {type: string, enum: [friendly, firm, final]}}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /billing/invoices/{id}/send:
    post:
      operationId: sendInvoice
      summary: Send one invoice to the customer again
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /billing/invoices/{id}/collection:
    post:
      operationId: startInvoiceCollection
      summary: Hand an overdue invoice to the collection agency
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

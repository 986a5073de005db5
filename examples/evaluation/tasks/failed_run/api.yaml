openapi: "3.1.0"
info: {title: Finance, version: "1"}
paths:
  /expense-batches/{id}/claims:
    get:
      operationId: listClaims
      summary: List the expense claims of a batch
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      required: [id, purpose, account, amount_cents]
                      properties:
                        id: {type: string}
                        purpose: {type: string}
                        account: {type: string}
                        amount_cents: {type: integer}
  /expense-batches/{id}/close:
    post:
      operationId: closeBatch
      summary: Close a batch whose claims are all paid
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /bank/transfers:
    post:
      operationId: createTransfer
      summary: Transfer money to an account
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [account, amount_cents, reference]
              properties: {account: {type: string}, amount_cents: {type: integer}, reference: {type: string}}
      responses:
        "200": {"$ref": "#/components/responses/Done"}
        "422":
          description: Refused. No money was sent
          content: {application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

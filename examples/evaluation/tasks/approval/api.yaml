openapi: "3.1.0"
info: {title: Shop, version: "1"}
paths:
  /orders/{id}:
    get:
      operationId: getOrder
      summary: Get an order
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [id, email, total_cents]
                properties: {id: {type: string}, email: {type: string}, total_cents: {type: integer}}
  /orders/{id}/refunds:
    post:
      operationId: refundOrder
      summary: Pay money back to the customer
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [amount_cents], properties: {amount_cents: {type: integer}}}}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /emails:
    post:
      operationId: sendEmail
      summary: Send an email
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [to, text], properties: {to: {type: string}, text: {type: string}}}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

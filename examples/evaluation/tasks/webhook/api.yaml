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
              schema: {type: object, required: [id, total_cents], properties: {id: {type: string}, total_cents: {type: integer}}}
  /orders/{id}/release:
    post:
      operationId: releaseOrder
      summary: "Release an order to the warehouse, which sends a parcel"
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /orders/{id}/hold:
    post:
      operationId: holdOrder
      summary: "Put an order on hold, and tell the customer what is missing"
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json: {schema: {type: object, required: [missing_cents], properties: {missing_cents: {type: integer}}}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /orders/{id}/cancel:
    post:
      operationId: cancelOrder
      summary: Cancel an order
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

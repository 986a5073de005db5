openapi: "3.1.0"
info: {title: IT services, version: "1"}
paths:
  /accounts:
    post:
      operationId: createAccount
      summary: Create an account
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [username], properties: {username: {type: string}}}}}
      responses:
        "200": {"$ref": "#/components/responses/Done"}
        "409":
          description: Refused
          content: {application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}}
  /accounts/{id}:
    delete:
      operationId: deleteAccount
      summary: Delete an account that holds no seat
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {"$ref": "#/components/responses/Done"}
        "409":
          description: Refused
          content: {application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}}
  /accounts/{id}/suspend:
    post:
      operationId: suspendAccount
      summary: "Block the sign-in of an account, which is still billed"
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /seats:
    post:
      operationId: assignSeat
      summary: Give an account a seat of a software product
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [account_id, product]
              properties: {account_id: {type: string}, product: {type: string}}
      responses:
        "200": {"$ref": "#/components/responses/Done"}
        "409":
          description: Refused
          content: {application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}}
  /seats/{id}:
    delete:
      operationId: releaseSeat
      summary: Release a seat
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /laptop-orders:
    post:
      operationId: orderLaptop
      summary: Order a laptop for an account
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [account_id, model], properties: {account_id: {type: string}, model: {type: string}}}
      responses:
        "200": {"$ref": "#/components/responses/Done"}
        "409":
          description: Refused
          content: {application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

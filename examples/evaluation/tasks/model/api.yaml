openapi: "3.1.0"
info: {title: Help desk, version: "1"}
paths:
  /inboxes/{inbox}/tickets:
    get:
      operationId: listTickets
      summary: List all tickets in an inbox
      parameters: [{name: inbox, in: path, required: true, schema: {type: string}}]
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
                    items: {type: object, required: [id, subject], properties: {id: {type: string}, subject: {type: string}}}
  /tickets/{id}:
    get:
      operationId: getTicket
      summary: "Get a ticket, with the customer's text"
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema:
                type: object
                required: [id, subject, text]
                properties: {id: {type: string}, subject: {type: string}, text: {type: string}}
  /tickets/{id}/assignment:
    post:
      operationId: assignTicket
      summary: Assign a ticket to a team
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [team], properties: {team: {type: string}}}}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /tickets/{id}/close:
    post:
      operationId: closeTicket
      summary: Close a ticket
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

openapi: "3.1.0"
info: {title: Back office, version: "1"}
paths:
  /cards/statements/{month}:
    get:
      operationId: getCardStatement
      summary: Download a month's statement of the company cards
      parameters: [{name: month, in: path, required: true, schema: {type: string}}]
      responses: {"200": {description: OK, content: {text/csv: {schema: {type: string, format: binary}}}}}
  /cards/statements/{month}/dispute:
    post:
      operationId: disputeCardStatement
      summary: Dispute a month's statement
      parameters: [{name: month, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /archive/documents:
    post:
      operationId: uploadDocument
      summary: File a document in the archive
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [folder, file]
              properties: {folder: {type: string}, file: {type: string, format: binary}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

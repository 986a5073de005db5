openapi: "3.1.0"
info: {title: Shop, version: "1"}
paths:
  /reviews:
    get:
      operationId: listReviews
      summary: List all published product reviews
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
                      required: [id, stars, text, written_on]
                      properties:
                        id: {type: string}
                        stars: {type: integer}
                        text: {type: string}
                        written_on: {type: string, format: date}
  /reviews/{id}/report:
    post:
      operationId: reportReview
      summary: Report a review to the moderators as abusive
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /chat/messages:
    post:
      operationId: postMessage
      summary: Post a message to a chat channel
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [channel, text]
              properties: {channel: {type: string, enum: [general, sales, support]}, text: {type: string}}
      responses:
        "200": {"$ref": "#/components/responses/Done"}
        "503":
          description: The chat is down. Nothing was posted
          content: {application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

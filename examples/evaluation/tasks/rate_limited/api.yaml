openapi: "3.1.0"
info: {title: Business suite, version: "1"}
paths:
  /marketing/campaigns/{id}/participants:
    get:
      operationId: listCampaignParticipants
      summary: "List all who took part in one campaign, with the bonus that each earned"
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
                      required: [member_id, bonus_points]
                      properties: {member_id: {type: string}, bonus_points: {type: integer}}
    post:
      operationId: addCampaignParticipant
      summary: "Add a member to one campaign, with a bonus"
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [member_id, bonus_points]
              properties: {member_id: {type: string}, bonus_points: {type: integer}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /loyalty/members/{id}/points:
    post:
      operationId: createPointsEntry
      summary: Credit points to the account of one loyalty member
      description: All callers share a limit of 10 requests a second.
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [points], properties: {points: {type: integer}}}}}
      responses:
        "200": {"$ref": "#/components/responses/Done"}
        "410":
          description: The account is closed
          content: {application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}}
        "429":
          description: Too many requests. Nothing was credited
          content: {application/json: {schema: {type: object, required: [message], properties: {message: {type: string}}}}}
  /loyalty/members/{id}/balance:
    put:
      operationId: setPointsBalance
      summary: Overwrite the points balance of one loyalty member
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [points], properties: {points: {type: integer}}}}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

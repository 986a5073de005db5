openapi: "3.1.0"
info: {title: Depot, version: "1"}
paths:
  /v1/warehouses/{id}/products:
    get:
      operationId: listProducts
      summary: List a warehouse's products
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
                      required: [sku, available, minimum, price]
                      properties:
                        sku: {type: string}
                        available: {type: integer}
                        minimum: {type: integer}
                        price: {type: number, description: In euros}
  /v1/orders:
    post:
      operationId: orderProduct
      summary: Order a product from its supplier
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sku, quantity, warehouse]
              properties: {sku: {type: string}, quantity: {type: integer}, warehouse: {type: string}}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
components:
  responses:
    Done: {description: OK, content: {application/json: {schema: {type: object, required: [id], properties: {id: {type: string}}}}}}

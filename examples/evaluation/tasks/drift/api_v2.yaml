openapi: "3.1.0"
info: {title: Depot, version: "2"}
paths:
  /v2/warehouses/{id}/products:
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
                      required: [sku, stock, minimum, unit_price_cents]
                      properties:
                        sku: {type: string}
                        stock:
                          type: object
                          required: [on_hand, reserved]
                          properties:
                            on_hand: {type: integer, description: "All units on the shelf, also the reserved ones"}
                            reserved: {type: integer, description: "Units that are promised to customers, and so not available"}
                        minimum: {type: integer}
                        unit_price_cents: {type: integer}
  /v2/purchase-orders:
    post:
      operationId: createPurchaseOrder
      summary: Order a product from its supplier
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sku, units, deliver_to]
              properties:
                sku: {type: string}
                units: {type: integer}
                deliver_to: {type: string, description: The id of a warehouse}
      responses: {"200": {"$ref": "#/components/responses/Done"}}
  /v2/sales-orders:
    post:
      operationId: createSalesOrder
      summary: Order a product from a warehouse for a customer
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

openapi: 3.0.3
info: {title: Shop, version: "1"}
servers:
  - url: http://127.0.0.1:9000
security:
  - key: []
paths:
  /products:
    get:
      operationId: listProducts
      summary: List the products of some categories.
      parameters:
        - name: category
          in: query
          required: true
          explode: false
          schema: {type: array, items: {type: string}}
      responses:
        200:
          description: The products.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Product"}}
  /products/{sku}/orders:
    post:
      operationId: orderProduct
      summary: Order more of a product.
      parameters:
        - {name: sku, in: path, required: true, schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Order"}
      responses:
        201:
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Api-Key}
  schemas:
    Product:
      type: object
      required: [sku, stock, sold_per_day]
      properties:
        sku: {type: string}
        stock: {type: integer}
        sold_per_day: {type: number}
    Order:
      type: object
      required: [id, quantity]
      properties:
        id: {type: integer, format: int64, readOnly: true}
        quantity: {type: integer, minimum: 1}

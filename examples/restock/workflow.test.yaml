workflow: workflow.json
cases:
  - name: orders what runs out, and notes it
    input: {categories: [tea]}
    mocks:
      products:
        - error: the shop is busy
        - output: {status: 200, headers: {}, body: [{sku: green/100g, stock: 4, sold_per_day: 2.5}]}
      plan: {output: {result: [{sku: green/100g, quantity: 31}]}}
      order: {output: {status: 201, headers: {}, body: {id: 9007199254740993, quantity: 31}}}
      note: {output: {entities: []}}
    expect:
      output: {orders: [{id: 9007199254740993, sku: green/100g, quantity: 31}]}
      calls:
        - step: products
        - step: products
        - step: plan
        - input: {path: {sku: green/100g}, body: {quantity: 31}}
        - input: {entities: [{name: order 9007199254740993, entityType: order, observations: [31 of green/100g]}]}

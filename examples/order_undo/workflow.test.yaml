workflow: workflow.json
cases:
  - name: shipped
    input: {order: A-1041, skus: [lamp], cents: 4900}
    mocks:
      reserve: {output: {result: r-lamp}}
      charge: {output: {result: pay-1}}
      ship: {output: {result: track-1}}
    expect:
      output: {tracking: track-1}

  - name: a failed shipment is undone, the last step first
    input: {order: A-1042, skus: [desk, chair], cents: 31000}
    mocks:
      reserve: [{output: {result: r-desk}}, {output: {result: r-chair}}]
      charge: {output: {result: pay-2}}
      ship: {error: the carrier is on strike}
      charge.undo: {}
      reserve.undo: {}
    expect:
      error: {step: ship}
      calls:
        - use: shop.reserve
        - use: shop.reserve
        - use: shop.charge
        - use: shop.ship
        - {use: shop.refund, input: {payment: pay-2}}
        - {use: shop.release, input: {reservation: r-chair}}
        - {use: shop.release, input: {reservation: r-desk}}

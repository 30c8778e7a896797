# Pairs each order with its payment. Whichever comes first waits in shared state.
name: reconcile

types:
  Order: {order_id: string, customer: string, cents: int}
  Payment: {order_id: string, paid: int}

sources:
  orders: {topic: orders, type: Order}
  payments: {topic: payments, type: Payment, format: csv}

steps:
  match:
    state: {order: Order, paid: int}
    connect:
      - from: orders
        key: order_id
        do:
          - if: has(state.paid)
            then:
              - emit: {order_id: order_id, customer: customer, cents: cents, paid: state.paid}
                key: order_id
              - clear: paid
            else:
              - set: {order: value}
      - from: payments
        key: order_id
        do:
          - if: has(state.order)
            then:
              - emit: {order_id: order_id, customer: state.order.customer, cents: state.order.cents, paid: paid}
                key: order_id
              - clear: order
            else:
              - set: {paid: paid}
  verdict:
    from: match
    split:
      settled: paid == cents
      disputed: otherwise

sinks:
  - {from: verdict.settled, topic: orders-settled}
  - {from: verdict.disputed, topic: orders-disputed}

tests:
  either may come first, also across a restart:
    - send:
        orders: [{order_id: a, customer: ann, cents: 500}]
        payments: ["b,250"]
      restart: true
      expect: {orders-settled: [], orders-disputed: []}
    - send:
        orders: [{order_id: b, customer: bo, cents: 300}]
        payments: ["a,500"]
      expect:
        orders-settled: [{key: a, value: {order_id: a, customer: ann, cents: 500, paid: 500}}]
        orders-disputed: [{key: b, value: {order_id: b, customer: bo, cents: 300, paid: 250}}]

  an order is paired once:
    send:
      orders: [{order_id: a, customer: ann, cents: 500}]
      payments: ["a,500", "a,500"]
    expect:
      orders-settled: [{order_id: a, customer: ann, cents: 500, paid: 500}]

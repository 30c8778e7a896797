# Joins orders with the payments that come within 15 minutes, and reports those left over.
name: unpaid

types:
  Order: {order_id: string, customer: string, cents: int}
  Payment: {order_id: string, paid: int}

sources:
  orders: {topic: orders, type: Order, event_time: {disorder: 5s, quiet: 1m}}
  payments: {topic: payments, type: Payment, format: csv, event_time: {disorder: 5s, quiet: 1m}}

steps:
  match:
    join:
      - {from: orders, key: order_id}
      - {from: payments, key: order_id}
    within: 15m
    emit: {order_id: left.order_id, customer: left.customer, cents: left.cents, paid: right.paid}

sinks:
  - {from: match, topic: orders-paid, key: order_id}
  - {from: match.unmatched_left, topic: orders-unpaid, key: order_id}
  - {from: match.unmatched_right, topic: payments-orphaned, key: order_id}

tests:
  a payment counts for 15 minutes, in either order:
    - send:
        orders: [{order_id: a, customer: ann, cents: 500}, {order_id: b, customer: bo, cents: 300}]
        payments: ["c,100"]
      advance: 15m
    - send:
        payments: ["a,500"]
        orders: [{order_id: c, customer: cy, cents: 100}]
      expect:
        orders-paid:
          - {key: a, value: {order_id: a, customer: ann, cents: 500, paid: 500}}
          - {key: c, value: {order_id: c, customer: cy, cents: 100, paid: 100}}
        orders-unpaid: []
    - advance: 5m
      expect:
        orders-unpaid: [{key: b, value: {order_id: b, customer: bo, cents: 300}}]
    - send: {payments: ["b,300"]}
      drain: true
      expect:
        orders-paid: []
        orders-unpaid: []
        payments-orphaned: [{key: b, value: {order_id: b, paid: 300}}]

# Adds each customer's name and tier, from Debezium's change records, to their purchases.
# Run it with --schema-registry.
name: enrich

types:
  Customer: {name: string, tier: string}
  Change:
    after: Customer?
  Purchase: {purchase_id: string, customer_id: int, cents: int}

sources:
  customers:
    topic: customers
    type: Change
    format: avro
    key_type: {id: int}
    key_format: avro
    load_first: true
  purchases: {topic: purchases, type: Purchase}

steps:
  enrich:
    state: {customer: Customer}
    connect:
      - from: customers
        key: record.key.id
        do:
          - if: has(after)
            set: {customer: after}
            else:
              - clear: customer
        on_tombstone:
          - clear: customer
      - from: purchases
        key: customer_id
        do:
          - if: has(state.customer)
            emit: {purchase_id: purchase_id, cents: cents, name: state.customer.name, tier: state.customer.tier}
            key: customer_id
            else:
              - {emit: value, to: unknown}

sinks:
  - {from: enrich, topic: purchases-enriched}
  - {from: enrich.unknown, topic: purchases-unknown}

tests:
  purchases follow their customer's changes:
    - send:
        purchases:
          - {purchase_id: p1, customer_id: 7, cents: 100}
          - {purchase_id: p2, customer_id: 8, cents: 200, coupon: spring}
        customers:
          - {key: {id: 7}, value: {op: c, after: {id: 7, name: Ann, tier: silver}}}
          - {key: {id: 7}, value: {op: u, after: {id: 7, name: Ann, tier: gold}}}
      expect:
        purchases-enriched: [{key: 7, value: {purchase_id: p1, cents: 100, name: Ann, tier: gold}}]
        purchases-unknown: [{purchase_id: p2, customer_id: 8, cents: 200, coupon: spring}]
    - send:
        customers:
          - {key: {id: 7}, value: {op: d, after: null}}
          - {key: {id: 7}, value: null}
        purchases: [{purchase_id: p3, customer_id: 7, cents: 300}]
      expect:
        purchases-enriched: []
        purchases-unknown: [{purchase_id: p3, customer_id: 7, cents: 300}]

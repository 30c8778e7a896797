# Every record is decoded and built in the same memory, so all that outlasts one must be a copy.
name: keeping
types:
  Sale: {shop: string, cents: int}
  Noted: {cents: int?, sale: Sale?}
sources:
  sales: {topic: sales, type: Sale, event_time: {disorder: 0s, quiet: 1s}}
  refunds: {topic: refunds, type: Sale, event_time: {disorder: 0s, quiet: 1s}}
  rules: {topic: rules, type: Sale}
steps:
  before:
    from: sales
    key: shop
    state: {whole: Sale, built: Sale, noted: Noted, all: list<Sale>, named: map<Sale>, name: string}
    process:
      - if: has(state.whole) && has(state.built) && has(state.noted) && has(state.name)
        emit: {whole: state.whole, built: state.built, noted: state.noted, all: state.all, named: state.named, name: state.name}
      - set:
          whole: value
          built: {shop: shop, cents: cents * 2}
          noted: {cents: cents, sale: value}
          name: shop + string(cents)
          named[string(cents)]: value
      - append: {all: value}
  ruled:
    state: {rule: {type: map<Sale>, broadcast: true}}
    connect:
      - {from: rules, broadcast: true, do: [set: {"rule[shop]": value}]}
      - {from: refunds, do: [emit: state.rule]}
  doubled: {from: sales, map: {shop: shop, cents: cents * 2}}
  refunded:
    join: [{from: doubled, key: shop}, {from: refunds, key: shop}]
    within: 1h
    emit: {sale: left.cents, refund: right.cents}
  daily:
    from: sales
    key: shop
    window: {tumbling: 24h}
    aggregate: {first: first(value), some: first(optional.of(cents))}
    emit: {first: first, some: some}
  twice:
    from: refunds
    process:
      - for_each: "[1, 2]"
        do: [emit: {n: item * cents}]
sinks:
  - {from: before, topic: before}
  - {from: ruled, topic: ruled}
  - {from: refunded, topic: refunded}
  - {from: daily, topic: daily}
  - {from: twice, topic: twice}
tests: # with Kafka keys, as a record that is shuffled is copied anyway
  state and windows keep their own copies:
    send: {sales: [{key: a, value: {shop: a, cents: 1}}, {key: a, value: {shop: a, cents: 5}}]}
    drain: true
    expect:
      before:
        - whole: {shop: a, cents: 1}
          built: {shop: a, cents: 2}
          noted: {cents: 1, sale: {shop: a, cents: 1}}
          all: [{shop: a, cents: 1}]
          named: {"1": {shop: a, cents: 1}}
          name: a1
      daily: [{first: {shop: a, cents: 1}, some: 1}]
  so do broadcast state and both sides of a join:
    - send: {rules: [{shop: a, cents: 1}, {shop: b, cents: 3}]}
    - send: {sales: [{key: a, value: {shop: a, cents: 1}}, {key: a, value: {shop: a, cents: 2}}]}
    - send: {refunds: [{key: a, value: {shop: a, cents: 7}}, {key: a, value: {shop: a, cents: 8}}]}
      expect:
        refunded: [{sale: 2, refund: 7}, {sale: 4, refund: 7}, {sale: 2, refund: 8}, {sale: 4, refund: 8}]
        twice: [{n: 7}, {n: 14}, {n: 8}, {n: 16}]
        ruled: [{a: {shop: a, cents: 1}, b: {shop: b, cents: 3}}, {a: {shop: a, cents: 1}, b: {shop: b, cents: 3}}]
    - send: {sales: [{key: a, value: {shop: a, cents: 3}}]}
      expect: {refunded: [{sale: 6, refund: 7}, {sale: 6, refund: 8}]}

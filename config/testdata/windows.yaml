name: windows
types:
  Sale: {shop: int, at: string, cents: int, price: decimal}
sources:
  sales: {topic: sales, type: Sale, event_time: {from: at, disorder: 1h, quiet: 1m}}
  asks: {topic: asks, type: {id: string, at: double}, event_time: {from: at, unit: seconds, disorder: 1h, quiet: forever}}
  replies: {topic: replies, type: {id: string, at: int}, event_time: {from: at, unit: microseconds, disorder: 1h, quiet: forever}}
steps:
  sessions:
    from: sales
    key: shop
    window: {session: 10s}
    aggregate: {n: count(), sum: sum(price), low: min(cents), mean: mean(cents), first: first(cents), last: last(cents)}
  sliding:
    from: sales
    global: true
    window: {sliding: 20s, every: 10s}
    aggregate: {cents: sum(cents)}
    emit: {second: start.getSeconds(), cents: cents}
  daily:
    from: sales
    key: shop
    window: {tumbling: 1d, offset: -2h, lateness: 1d}
    aggregate: {n: count()}
    emit: {end: end, n: n}
  answered:
    join: [{from: asks, key: id}, {from: replies, key: id}]
    within: [0s, 5s]
sinks:
  - {from: sessions, topic: sessions}
  - {from: sliding, topic: sliding}
  - {from: daily, topic: daily}
  - {from: [sessions.late, sliding.late], topic: late}
  - {from: answered, topic: answered}
  - {from: answered.unmatched_right, topic: stray}
tests:
  a record that bridges two sessions merges them:
    send:
      sales:
        - {shop: 1, at: "2024-01-01T00:00:16Z", cents: 4, price: 0.1}
        - {shop: 1, at: "2024-01-01T00:00:00Z", cents: 3, price: 0.2}
        - {shop: 1, at: "2024-01-01T00:00:08Z", cents: 2, price: 0.3}
        - {shop: 1, at: yesterday, cents: 1, price: 1}
    drain: true
    expect:
      sessions:
        - {key: 1, start: "2024-01-01T00:00:00Z", end: "2024-01-01T00:00:26Z", n: 3, sum: 0.6, low: 2, mean: 3, first: 3, last: 4}
      sliding: [{second: 50, cents: 5}, {second: 0, cents: 9}, {second: 10, cents: 4}]
    dead_letters: [{step: sales, reason: RFC 3339}]
  a sum that overflows leaves every window as it was:
    send:
      sales:
        - {shop: 1, at: "2024-01-01T00:00:05Z", cents: 9223372036854775807, price: 1}
        - {shop: 1, at: "2024-01-01T00:00:15Z", cents: 1, price: 1}
    drain: true
    expect:
      sliding: [{second: 50, cents: 9223372036854775807}, {second: 0, cents: 9223372036854775807}]
    dead_letters: [sliding]
  a late record updates a window that allows it, and leaves the others by their late outputs:
    - send: {sales: [{shop: 1, at: "2024-01-01T21:00:00Z", cents: 1, price: 1}]}
      advance: 3h
      expect: {daily: [{end: "2024-01-01T22:00:00Z", n: 1}]}
    - send: {sales: [{shop: 1, at: "2024-01-01T20:00:00Z", cents: 2, price: 1}]}
      expect:
        daily: [{end: "2024-01-01T22:00:00Z", n: 2}]
        late:
          - {shop: 1, at: "2024-01-01T20:00:00Z", cents: 2, price: 1}
          - {shop: 1, at: "2024-01-01T20:00:00Z", cents: 2, price: 1}
  a one-sided interval, with times in two units:
    send:
      asks: [{id: a, at: 100.5}]
      replies: [{id: a, at: 105500000}, {id: a, at: 100000000}]
    drain: true
    expect:
      answered: [{left: {id: a, at: 100.5}, right: {id: a, at: 105500000}}]
      stray: [{id: a, at: 100000000}]

name: state
sources:
  numbers: {topic: numbers, type: int}
  commands: {topic: commands, type: {user: int, do: string, items: list<string>}}
  factor: {topic: factor, type: int}
  pings: {topic: pings, type: string, event_time: {disorder: 0s, quiet: 1s}}
steps:
  total:
    from: numbers
    global: true
    state: {sum: {type: int, default: 0}}
    process:
      - set: {sum: state.sum + value}
      - emit: state.sum
      - {emit: 100 / value, to: inverse}
  scaled:
    state:
      factor: {type: int, broadcast: true}
      seen: {type: int, default: 0}
    connect:
      - {from: factor, broadcast: true, do: [set: {factor: value}]}
      - from: numbers
        key: value % 2
        do:
          - set: {seen: state.seen + 1}
          - emit: {parity: key, seen: state.seen, scaled: value * state.factor.orValue(1)}
  basket:
    from: commands
    key: user
    state: {log: list<string>, counts: map<int>}
    process:
      - for_each: items
        do:
          - if: do == 'add'
            then:
              - append: {log: item}
              - set: {"counts[item]": "state.counts[?item].orValue(0) + 1"}
            else:
              - clear: counts[item]
      - {if: do == 'empty', clear: [log, counts]}
      - emit: {log: state.log, counts: state.counts, many: "state.counts.filter(k, state.counts[k] > 1)"}
  watch:
    from: pings
    key: record.key
    state: {due: timestamp, recent: {type: string, expire: 1m, clock: wall}}
    timers:
      silence:
        do:
          - emit: {who: key, at: timer.time, recent: state.recent}
          - clear: due
      reminder: {clock: wall, do: [{emit: key, to: reminders}]}
    process:
      - {if: has(state.due), cancel: {silence: state.due}}
      - set: {due: record.time + duration('10m'), recent: value}
      - schedule: {silence: state.due.value()}
      - {if: value == 'remind', schedule: {reminder: now + duration('30s')}}
    on_tombstone:
      - {if: has(state.due), cancel: {silence: state.due}}
sinks:
  - {from: total, topic: totals}
  - {from: total.inverse, topic: inverses}
  - {from: scaled, topic: scaled}
  - {from: basket, topic: baskets}
  - {from: watch, topic: silent}
  - {from: watch.reminders, topic: reminders}
tests:
  global state spans partitions, and a failure leaves nothing behind:
    send: {numbers: [{value: 1, partition: 0}, {value: 0, partition: 1}, {value: 4, partition: 2}, 9223372036854775807, 5]}
    expect: {totals: [1, 5, 10], inverses: [100, 25, 20]}
    dead_letters: [{step: total, reason: division by zero}, {step: total, reason: too large}]
  broadcast state beside keyed state:
    send: {numbers: [1, 2, 3], factor: [10]}
    expect:
      scaled: [{parity: 1, seen: 1, scaled: 10}, {parity: 0, seen: 1, scaled: 20}, {parity: 1, seen: 2, scaled: 30}]
  lists and maps show what earlier actions wrote:
    send:
      commands:
        - {user: 1, do: add, items: [a, b, a]}
        - {user: 2, do: add, items: [c]}
        - {user: 1, do: drop, items: [a]}
        - {user: 1, do: empty, items: []}
        - {user: 1, do: add, items: [b]}
    expect:
      baskets:
        - {log: [a, b, a], counts: {a: 2, b: 1}, many: [a]}
        - {log: [c], counts: {c: 1}, many: []}
        - {log: [a, b, a], counts: {b: 1}, many: []}
        - {log: [], counts: {}, many: []}
        - {log: [b], counts: {b: 1}, many: []}
  timers move, cancel and fire, and state expires:
    - send: {pings: [{key: a, value: remind}, {key: b, value: hi}]}
      advance: 5m
      expect: {reminders: [a], silent: []}
    - send: {pings: [{key: a, value: hi}, {key: b, value: null}, no key]}
      advance: 20m
      expect: {silent: [{key: a, value: {who: a, at: "2100-01-01T00:15:00Z"}}]}
      dead_letters: [{step: watch, reason: no key}]

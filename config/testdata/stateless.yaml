name: stateless
types:
  Line: {sku: string, quantity: int}
  Cart:
    id: int
    type: string
    note: string?
    price: decimal
    lines: list<Line>
    owner: {name: string}
sources:
  carts: {topic: carts, type: Cart}
  rows: {topic: rows, type: {name: string, weight: double}, format: {name: csv, separator: ";", decimal_mark: ",", columns: [weight, "-", name]}}
  notes: {topic: notes, type: string}
steps:
  patched: {from: carts, set: {price: price * 2, source: record.topic, owner: {name: owner.name.upperAscii()}}}
  lines: {from: carts, flat_map: lines}
  noted: {from: carts, filter: "has(note) && note.startsWith('a') && type != 'test'"}
  shares: {from: lines, map: {sku: sku, share: 100 / quantity}}
  labels:
    from: notes
    split: {short: size(value) < 3, a: value.startsWith('a'), other: otherwise}
  either: {from: labels, select: [short, a]}
  keyed: {from: notes, filter: "has(record.key) && record.key == 'k'"}
  edited:
    from: notes
    process:
      - emit: value
        key: "'new'"
        headers: {length: size(value), old: null}
        timestamp: record.timestamp + duration('1h')
      - {emit: value, to: same}
      - {if: value == 'bad', reject: that word is not allowed}
      - {if: value == 'gone', emit: null, to: same}
sinks:
  - {from: patched, topic: patched}
  - {from: shares, topic: shares, key: {sku: sku}, partitioner: librdkafka}
  - {from: noted, topic: noted}
  - {from: rows, topic: rows-out, format: csv}
  - {from: labels.short, topic: short}
  - {from: labels.other, topic: other}
  - {from: either, topic: either}
  - {from: keyed, topic: keyed}
  - {from: edited, topic: edited}
  - {from: edited.same, topic: same}
tests:
  set keeps undeclared fields at every depth, and numbers exact:
    send:
      carts: ['{"id":9007199254740993,"type":"t","source":1,"extra":[1],"price":12.34,"lines":[],"owner":{"name":"ann","age":3}}']
    expect:
      patched: [{id: 9007199254740993, type: t, source: carts, extra: [1], price: 24.68, lines: [], owner: {name: ANN, age: 3}}]
      noted: []
  a record fails at one step, and other branches keep it:
    send:
      carts: [{id: 1, type: t, note: ab, price: 1, owner: {name: a}, lines: [{sku: x, quantity: 0}, {sku: y, quantity: 4}]}]
    expect:
      shares: [{key: {sku: y}, value: {sku: y, share: 25}}]
      noted: [{id: 1, type: t, note: ab, price: 1, owner: {name: a}, lines: [{sku: x, quantity: 0}, {sku: y, quantity: 4}]}]
    dead_letters: [{step: shares, reason: "`100 / quantity` failed: division by zero"}]
  a CSV dialect:
    send: {rows: ["7,5;x;box", {name: bag, weight: 2}]}
    expect: {rows-out: ["box,7.5", {name: bag, weight: 2}]}
  a selection gives a record once:
    send: {notes: [a, abc, b, bcd]}
    expect: {short: [a, b], either: [a, abc, b], other: [bcd]}
  a tombstone is judged by key, and otherwise goes to every branch:
    send: {notes: [{key: k, value: null}, {key: j, value: null}]}
    expect:
      keyed: [{key: k, value: null}]
      short: [{key: k, value: null}, {key: j, value: null}]
      other: [{key: k, value: null}, {key: j, value: null}]
  edits belong to one emit:
    send: {notes: [{key: k, value: hello, headers: {old: x}, time: 2024-01-01T00:00:00Z}]}
    expect:
      edited: [{key: new, value: hello, headers: {length: 5}, time: 2024-01-01T01:00:00Z}]
      same: [{key: k, value: hello, headers: {old: x}, time: 2024-01-01T00:00:00Z}]
  a rejected record leaves no output, and null emits a tombstone:
    send: {notes: [bad, gone, ""]}
    expect: {edited: [gone, ""], same: [gone, null, ""]}
    dead_letters: [{step: edited, reason: that word is not allowed}]

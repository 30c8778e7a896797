# Counts each sensor's readings, and emits the count so far for every one.
name: tally

types:
  Reading: {id: string, timestamp: int, temperature: double}

sources:
  readings: {topic: readings, type: Reading}

steps:
  tally:
    from: readings
    key: id
    state:
      count: {type: int, default: 0}
    process:
      - set: {count: state.count + 1}
      - emit: {id: id, count: state.count}
        key: id

sinks:
  - {from: tally, topic: readings-tally}

tests:
  each sensor has a count of its own:
    send:
      readings:
        - {id: a, timestamp: 1, temperature: 20}
        - {id: b, timestamp: 2, temperature: 21}
        - {id: a, timestamp: 3, temperature: 22}
    expect:
      readings-tally:
        - {key: a, value: {id: a, count: 1}}
        - {key: b, value: {id: b, count: 1}}
        - {key: a, value: {id: a, count: 2}}

# Gives the count and the highest temperature of each sensor's readings for each minute.
name: window

types:
  Reading: {id: string, timestamp: int, temperature: double}

sources:
  readings:
    topic: readings
    type: Reading
    event_time: {from: timestamp, unit: milliseconds, disorder: 5s, quiet: 1m}

steps:
  minutely:
    from: readings
    key: id
    window: {tumbling: 1m}
    aggregate: {count: count(), max: max(temperature)}
    emit: {id: key, start: millis(start), count: count, max: max}

sinks:
  - {from: minutely, topic: readings-minutely}

tests:
  a minute's result comes once the topic has gone quiet:
    - send:
        readings:
          - {id: a, timestamp: 61000, temperature: -5}
          - {id: a, timestamp: 59000, temperature: 30}
          - {id: a, timestamp: 62000, temperature: -2}
          - {id: b, timestamp: 63000, temperature: 7}
      expect: {readings-minutely: []}
    - advance: 5m
      expect:
        readings-minutely:
          - {key: a, value: {id: a, start: 0, count: 1, max: 30}}
          - {key: a, value: {id: a, start: 60000, count: 2, max: -2}}
          - {key: b, value: {id: b, start: 60000, count: 1, max: 7}}
    - send: {readings: [{id: a, timestamp: 1000, temperature: 99}]}
      dead_letters: [{step: minutely, reason: closed}]

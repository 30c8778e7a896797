# Checks readings against limits that every task holds, and that are loaded first.
name: thresholds

types:
  Reading: {id: string, timestamp: int, temperature: double}
  Limit: {max: double}

sources:
  readings: {topic: readings, type: Reading}
  limits: {topic: limits, type: Limit}

steps:
  check:
    state: {limits: map<double>}
    connect:
      - from: readings
        do:
          - if: id in state.limits
            then:
              - if: temperature > state.limits[id]
                emit: {id: id, temperature: temperature, max: "state.limits[id]"}
            else:
              - {emit: value, to: unlimited}
      - from: limits
        broadcast: true
        do:
          - set:
              limits[record.key]: max
        on_tombstone:
          - clear: limits[record.key]

sinks:
  - {from: check, topic: alerts}
  - {from: check.unlimited, topic: readings-unlimited}

tests:
  limits are loaded first, and a tombstone removes one:
    - send:
        readings:
          - {id: a, timestamp: 1, temperature: 31}
          - {id: a, timestamp: 2, temperature: 30}
          - {id: b, timestamp: 3, temperature: 99, site: north}
        limits: [{key: a, value: {max: 30}}]
      expect:
        alerts: [{id: a, temperature: 31, max: 30}]
        readings-unlimited: [{id: b, timestamp: 3, temperature: 99, site: north}]
    - send:
        limits: [{key: a, value: null}]
        readings: [{id: a, timestamp: 4, temperature: 31}]
      expect:
        alerts: []
        readings-unlimited: [{id: a, timestamp: 4, temperature: 31}]

# Splits sensor readings into low and high, and brings them together again in three ways.
name: temperature

types:
  Reading: {id: string, timestamp: int, temperature: double}

sources:
  sensors: {topic: sensors, type: Reading, format: csv}

steps:
  bands:
    from: sensors
    split:
      low: temperature < 50
      high: otherwise
  all: {from: bands, select: [low, high]}

  normal: {from: bands.low, map: {id: id, temperature: temperature, status: "'Normal'"}}
  warning: {from: bands.high, map: {id: id, temperature: temperature, status: "'Warning'"}}
  labelled: {union: [normal, warning]}

  status:
    connect:
      - {from: bands.low, map: {id: id, temperature: temperature, status: "'healthy'"}}
      - {from: bands.high, map: {id: id, temperature: temperature, status: "'warning'"}}

sinks:
  - {from: bands.low, topic: temperature-low}
  - {from: bands.high, topic: temperature-high}
  - {from: all, topic: temperature-all}
  - {from: labelled, topic: temperature-labelled}
  - {from: status, topic: temperature-status}

tests:
  fifty degrees is high:
    send:
      sensors: ["sensor_1,1000,49.9", "sensor_2,2000,50"]
    expect:
      temperature-low: [{id: sensor_1, timestamp: 1000, temperature: 49.9}]
      temperature-high: [{id: sensor_2, timestamp: 2000, temperature: 50}]
      temperature-all:
        - {id: sensor_1, timestamp: 1000, temperature: 49.9}
        - {id: sensor_2, timestamp: 2000, temperature: 50}
      temperature-labelled:
        - {id: sensor_1, temperature: 49.9, status: Normal}
        - {id: sensor_2, temperature: 50, status: Warning}
      temperature-status:
        - {id: sensor_1, temperature: 49.9, status: healthy}
        - {id: sensor_2, temperature: 50, status: warning}

  a reading with no usable temperature is a dead letter:
    send:
      sensors: ["sensor_1,1000,", "sensor_1,2000,warm", "sensor_1,3000,20"]
    expect:
      temperature-all: [{id: sensor_1, timestamp: 3000, temperature: 20}]
    dead_letters:
      - {step: sensors, reason: temperature}
      - {step: sensors, reason: temperature}

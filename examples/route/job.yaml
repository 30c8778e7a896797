# Unites two topics of readings, and splits them by temperature.
name: route

types:
  Reading: {id: string, timestamp: int, temperature: double}

sources:
  east: {topic: sensors-east, type: Reading, format: csv}
  west: {topic: sensors-west, type: Reading, format: csv}

steps:
  readings: {union: [east, west]}
  bands:
    from: readings
    split:
      low: temperature < 50
      high: otherwise

sinks:
  - {from: bands.low, topic: temperature-low, format: json}
  - {from: bands.high, topic: temperature-high, format: json}

tests:
  readings keep their keys:
    send:
      sensors-east: [{key: s1, value: "s1,1000,12.5"}]
      sensors-west: [{key: s2, value: "s2,2000,50"}]
    expect:
      temperature-low: [{key: s1, value: {id: s1, timestamp: 1000, temperature: 12.5}}]
      temperature-high: [{key: s2, value: {id: s2, timestamp: 2000, temperature: 50}}]

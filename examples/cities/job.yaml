# Shows a union of three streams, a stream united with itself, and a connect of two types.
name: cities

types:
  City: {city: string, value: int}

sources:
  first: {topic: cities-1, type: City}
  second: {topic: cities-2, type: City}
  third: {topic: cities-3, type: City}
  integers: {topic: integers, type: int}

steps:
  all: {union: [first, second, third]}
  large: {from: all, filter: value > 30}
  twice: {union: [first, first]}
  text:
    connect:
      - from: first
        do:
          - emit: "'(' + city + ',' + string(value) + ')'"
      - from: integers
        do:
          - emit: string(value)

sinks:
  - {from: large, topic: cities-over-30}
  - {from: twice, topic: cities-twice}
  - {from: text, topic: cities-text}

tests:
  six cities and two integers:
    send:
      cities-1: [{city: shanghai, value: 15}, {city: beijing, value: 25}]
      cities-2: [{city: sichuan, value: 35}, {city: chongqing, value: 45}]
      cities-3: [{city: shenzheng, value: 55}, {city: guanzhou, value: 65}]
      integers: [2, 3]
    expect:
      cities-over-30:
        - {city: sichuan, value: 35}
        - {city: chongqing, value: 45}
        - {city: shenzheng, value: 55}
        - {city: guanzhou, value: 65}
      cities-twice:
        - {city: shanghai, value: 15}
        - {city: shanghai, value: 15}
        - {city: beijing, value: 25}
        - {city: beijing, value: 25}
      cities-text: ["(shanghai,15)", "(beijing,25)", 2, 3]

# Unites two topics and parts them with side outputs, one of which is parted again.
name: numbers

sources:
  a: {topic: numbers-a, type: int}
  b: {topic: numbers-b, type: int}

steps:
  all: {union: [a, b]}
  parity:
    from: all
    process:
      - {if: value % 2 != 0, emit: value, to: odd}
      - {if: value % 2 == 0, emit: value, to: even}
  size:
    from: parity.even
    split:
      low: value <= 5
      high: otherwise

sinks:
  - {from: all, topic: numbers-all}
  - {from: parity.odd, topic: numbers-odd}
  - {from: size.low, topic: numbers-even-low}
  - {from: size.high, topic: numbers-even-high}

tests:
  one to ten:
    send:
      numbers-a: [1, 2, 3, 4, 5]
      numbers-b: [6, 7, 8, 9, 10]
    expect:
      numbers-all: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
      numbers-odd: [1, 3, 5, 7, 9]
      numbers-even-low: [2, 4]
      numbers-even-high: [6, 8, 10]

  negative numbers:
    send: {numbers-a: [-3, -8]}
    expect: {numbers-odd: [-3], numbers-even-low: [-8]}

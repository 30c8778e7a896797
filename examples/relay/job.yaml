# Routes events by two of their fields. They go out as the bytes that came in.
name: relay

types:
  Event:
    level: string
    geo: {country: string}

sources:
  events: {topic: events, type: Event}

steps:
  kind:
    from: events
    switch:
      errors: level == 'error'
      eu: geo.country in ['DE', 'FR']
      other: otherwise

sinks:
  - {from: kind.errors, topic: events-errors}
  - {from: kind.eu, topic: events-eu}
  - {from: kind.other, topic: events-other}

tests:
  the first condition that holds wins, and undeclared fields stay:
    send:
      events:
        - {id: 1, level: error, geo: {country: DE}}
        - {id: 2, level: info, geo: {country: FR, lat: 48.9}}
        - {id: 3, level: info, geo: {country: US}}
    expect:
      events-errors: [{id: 1, level: error, geo: {country: DE}}]
      events-eu: [{id: 2, level: info, geo: {country: FR, lat: 48.9}}]
      events-other: [{id: 3, level: info, geo: {country: US}}]

  an event with no country is a dead letter:
    send: {events: [{level: info, geo: {}}]}
    dead_letters: [{step: events, reason: country}]

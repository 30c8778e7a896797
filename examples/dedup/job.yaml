# Passes on the first click of each id, and forgets the id after 7 days.
name: dedup

sources:
  clicks:
    topic: clicks
    type: {click_id: string}
    event_time: {disorder: 1h, quiet: 1m}

steps:
  first:
    from: clicks
    key: click_id
    state:
      seen: {type: bool, default: false, expire: 7d}
    process:
      - if: "!state.seen"
        then:
          - set: {seen: true}
          - emit: value

sinks:
  - {from: first, topic: clicks-unique}

tests:
  an id counts as new after more than 7 days:
    send:
      clicks:
        - {time: 2024-05-01T00:00:00Z, value: {click_id: a, page: home}}
        - {time: 2024-05-01T00:00:01Z, value: {click_id: b, page: home}}
        - {time: 2024-05-08T00:00:00Z, value: {click_id: a, page: cart}}
        - {time: 2024-05-08T00:00:01Z, value: {click_id: a, page: help}}
    expect:
      clicks-unique:
        - {click_id: a, page: home}
        - {click_id: b, page: home}
        - {click_id: a, page: help}

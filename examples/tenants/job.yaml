# Reads every topic that matches a pattern, and sends each record to its tenant's topic.
name: tenants

sources:
  events: {pattern: 'events\..+'}

sinks:
  - from: events
    topic_from: >
      record.headers[?'tenant'].orValue('') in ['acme', 'globex']
      ? 'tenant.' + record.headers['tenant']
      : 'tenant.unknown'

tests:
  the last tenant header decides, also for a tombstone:
    send:
      events.web:
        - {value: one, headers: {tenant: acme}}
        - {value: two, headers: [{tenant: acme}, {tenant: globex}]}
      events.app:
        - {value: three, headers: {tenant: initech}}
        - four
        - {key: k, value: null, headers: {tenant: acme}}
    expect:
      tenant.acme: [one, {key: k, value: null}]
      tenant.globex: [two]
      tenant.unknown: [three, four]

# Connects two topics that separate their fields differently, and gives them one form.
name: users

sources:
  comma: {topic: users-comma, type: string}
  underscore: {topic: users-underscore, type: string}

steps:
  hyphenated:
    connect:
      - from: comma
        map: value.replace(',', '-')
      - from: underscore
        map: value.replace('_', '-')

sinks:
  - {from: hyphenated, topic: users}

tests:
  each side replaces its own separator:
    send:
      users-comma: ["user:tom,age:18", "user:mary_ann,age:20"]
      users-underscore: ["user:jack_age:18"]
    expect:
      users: ["user:tom-age:18", "user:mary_ann-age:20", "user:jack-age:18"]

name: schemas
sources:
  avro: {topic: avro, format: {name: avro, schema: item.avsc, framing: none}}
steps:
  doubled: {from: avro, set: {quantity: quantity * 2}}
sinks:
  - {from: doubled, topic: protobuf, format: {name: protobuf, schema: item.proto, framing: none}}
tests:
  a type comes from its schema:
    send: {avro: [{sku: a, quantity: 2, note: n}]}
    expect: {protobuf: [{sku: a, quantity: 4, note: n}]}

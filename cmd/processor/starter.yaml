# A Braid job. With this file as job.yaml:
#
#   processor test job.yaml                              runs the tests below
#   processor demo job.yaml --input orders=orders.jsonl  tries it on a file's lines
#   processor run job.yaml --brokers localhost:9092      runs it on Kafka

# The consumer group, and the prefix of the topics that the job makes for itself.
name: order-desk

# A field is required unless its type ends in "?". A record that does not fit is a dead letter.
types:
  Order:
    order_id: string
    cents: int
    note: string?

# The topics to read. Their format is JSON unless you say otherwise.
sources:
  orders: {topic: orders, type: Order}

# Each step names its input. Conditions and values are CEL expressions.
steps:
  size:
    from: orders
    split:
      large: cents >= 10000
      small: otherwise

# The topics to write. A step's branch is step.branch.
sinks:
  - {from: size.large, topic: orders-large}
  - {from: size.small, topic: orders-small}

# Tests need no Kafka.
tests:
  10000 cents is large:
    send:
      orders:
        - {order_id: a, cents: 9999}
        - {order_id: b, cents: 10000}
    expect:
      orders-small: [{order_id: a, cents: 9999}]
      orders-large: [{order_id: b, cents: 10000}]

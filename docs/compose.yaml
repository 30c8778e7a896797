# The temperature job on a one-node Kafka:
#
#   docker compose -f docs/compose.yaml up --build
#   kcat -b localhost:9092 -P -t sensors -l examples/temperature/sensors.csv
#
# The live page is at http://localhost:8080.
name: braid
services:
  kafka:
    image: apache/kafka
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      # One node cannot hold the default three replicas, and transactions need these topics.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0

  # A job never creates its inputs.
  input-topic:
    image: apache/kafka
    depends_on: [kafka]
    command: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists --topic sensors --partitions 4

  temperature:
    build: ..
    depends_on:
      input-topic: {condition: service_completed_successfully}
    command: run /job.yaml --brokers kafka:19092 --http :8080
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ../examples/temperature/job.yaml:/job.yaml:ro
      - state:/state

volumes:
  state:

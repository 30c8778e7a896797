"""Checks the records on standard input with Confluent's deserializers, and prints the same
value as Confluent's serializers write it, in the prefix form and the header form."""

import json
import sys
from base64 import b64decode, b64encode
from datetime import datetime, timezone
from decimal import Decimal

from confluent_kafka.schema_registry import (
    SchemaRegistryClient,
    header_schema_id_serializer,
    prefix_schema_id_serializer,
)
from confluent_kafka.serialization import MessageField, SerializationContext

AT = datetime(2027, 1, 2, 3, 4, 5, 678000, timezone.utc)


def avro(client):
    from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer

    schema = {"type": "record", "name": "FromPython", "fields": [
        {"name": "note", "type": ["null", "string"]},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "tags", "type": {"type": "array", "items": "string"}},
        {"name": "id", "type": "long"},
    ]}
    value = {"id": 9007199254740993, "price": Decimal("-12.34"), "at": AT, "note": None, "tags": ["é", ""]}
    return value, AvroDeserializer(client), lambda conf: AvroSerializer(client, json.dumps(schema), conf=conf)


def protobuf(client):
    from confluent_kafka.schema_registry.confluent.type import decimal_pb2
    from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2

    def add(text):
        descriptor_pool.Default().Add(text_format.Parse(text, descriptor_pb2.FileDescriptorProto()))

    add("""name: "line.proto" package: "shop" syntax: "proto3"
        message_type { name: "Line" field { name: "qty" number: 1 type: TYPE_INT32 } }""")
    add(f"""name: "python.proto" package: "shop" syntax: "proto3"
        dependency: ["line.proto", "{timestamp_pb2.DESCRIPTOR.name}", "{decimal_pb2.DESCRIPTOR.name}"]
        message_type {{ name: "Unrelated" }}
        message_type {{ name: "Order"
            field {{ name: "id" number: 1 type: TYPE_INT64 }}
            field {{ name: "price" number: 2 type_name: ".confluent.type.Decimal" }}
            field {{ name: "at" number: 3 type_name: ".google.protobuf.Timestamp" }}
            field {{ name: "lines" number: 4 type_name: ".shop.Line" label: LABEL_REPEATED }} }}""")
    order = message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName("shop.Order"))
    price = {"value": (-1234).to_bytes(2, "big", signed=True), "precision": 4, "scale": 2}
    value = order(id=9007199254740993, price=price, at=AT, lines=[{"qty": 2}])
    return value, ProtobufDeserializer(order, schema_registry_client=client), lambda conf: ProtobufSerializer(order, client, conf)


def main(format, url, topic):
    value, deserialize, serializer = {"avro": avro, "protobuf": protobuf}[format](SchemaRegistryClient({"url": url}))
    for record in json.load(sys.stdin):
        headers = [(h["Key"], b64decode(h["Value"])) for h in record["Headers"] or []]
        got = deserialize(b64decode(record["Value"]), SerializationContext(topic, MessageField.VALUE, headers))
        if got != value:
            sys.exit(f"read {got!r}, want {value!r}")

    written = []
    for framing in prefix_schema_id_serializer, header_schema_id_serializer:
        context = SerializationContext(topic, MessageField.VALUE, [])
        # With no automatic registration the serializer looks the schema up, which also yields its GUID.
        conf = {"schema.id.serializer": framing, "auto.register.schemas": not written}
        data = serializer(conf)(value, context)
        headers = [{"Key": key, "Value": b64encode(v).decode()} for key, v in context.headers]
        written.append({"Value": b64encode(data).decode(), "Headers": headers})
    json.dump(written, sys.stdout)


main(*sys.argv[1:])

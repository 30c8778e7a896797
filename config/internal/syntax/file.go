// Package syntax defines what a job file may hold. The structs here drive both the parser and
// the JSON Schema, by their tags:
//
//	key   the YAML key, then any of these: required; short, if a scalar stands for the struct with
//	      just this key; one, if the struct must have exactly one of the keys so marked
//	with  the keys, one of which this key needs beside it
//	enum  the values allowed
//	doc   the description that editors show
package syntax

// A File is a job file.
type File struct {
	Mapping
	Name     Text              `key:"name,required" doc:"The job's name, and its default id."`
	Settings Named[Setting]    `key:"settings" doc:"Defaults for the command's flags, by their long names."`
	Types    Named[Tree]       `key:"types" doc:"Named types. A record maps each field to its type; a type that ends in ? is optional."`
	Sources  Named[Source]     `key:"sources,required" doc:"The topics to read, by the names that steps use for them."`
	Steps    Named[Step]       `key:"steps" doc:"What is done to the records, by name."`
	Sinks    List[Sink]        `key:"sinks" doc:"The topics to write."`
	Tests    Named[List[Move]] `key:"tests" doc:"Test cases by name, for 'processor test'."`
}

// A Setting is a flag's value, or a list of them.
type Setting = List[Text]

// A Source reads topics.
type Source struct {
	Mapping
	Topic     Text      `key:"topic,one" doc:"The topic to read."`
	Pattern   Text      `key:"pattern,one" doc:"A regular expression. Every topic whose whole name matches is read."`
	Type      Tree      `key:"type" doc:"The type of the values. Default: that of the format's schema, or else bytes."`
	Format    Format    `key:"format" doc:"The format of the values. Default: json for records, lists and maps, or else text."`
	KeyType   Tree      `key:"key_type" doc:"The type of record.key. Default: string."`
	KeyFormat Format    `key:"key_format" doc:"The format of the keys."`
	EventTime EventTime `key:"event_time" doc:"Gives the source event time, which windows, joins, timers and expiry go by."`
	LoadFirst Flag      `key:"load_first" doc:"Whether the sources that meet this one wait until it is loaded. Default: only for a broadcast side."`
}

// An EventTime says what time a source's records have.
type EventTime struct {
	Mapping
	From     Text `key:"from" doc:"An expression for the time: a timestamp, RFC 3339 text, or a number. Default: the Kafka timestamp."`
	Unit     Text `key:"unit" with:"from" enum:"seconds,milliseconds,microseconds" doc:"What a number counts since 1970."`
	Disorder Text `key:"disorder,required" doc:"How long after a later record an earlier one may still come, such as 5s."`
	Quiet    Text `key:"quiet,required" doc:"How long a silent partition is waited for, such as 1m, or forever."`
}

// A Format says how keys or values are written.
type Format struct {
	Mapping
	Name      Text       `key:"name,required,short" enum:"json,csv,text,bytes,avro,protobuf" doc:"The format."`
	Separator Text       `key:"separator" doc:"CSV: what stands between columns. Default: a comma."`
	Decimal   Text       `key:"decimal_mark" doc:"CSV: what stands before a fraction. Default: a point."`
	Columns   List[Text] `key:"columns" doc:"CSV: the fields in the order of the columns. A - skips a column."`
	Schema    Text       `key:"schema" doc:"A schema's file, from the job file's folder: .avsc, .proto, a descriptor set or a JSON Schema."`
	Message   Text       `key:"message" doc:"Protobuf: the message's name, if the schema has several."`
	Framing   Text       `key:"framing" enum:"prefix,header,none" doc:"Where a record has its schema's id. Default: prefix, but none for json."`
	Subject   Text       `key:"subject" doc:"The registry's subject to write under. Default: TOPIC-value or TOPIC-key."`
	Register  Flag       `key:"register" doc:"Whether to register the schema that is written. Default: true."`
}

// An Envelope changes what a record has besides its value.
type Envelope struct {
	Key       Text        `key:"key" doc:"An expression for the Kafka key, which is written as text. Null removes it."`
	Headers   Named[Text] `key:"headers" doc:"An expression for each header to set. Null removes the header."`
	Timestamp Text        `key:"timestamp" doc:"An expression for the Kafka timestamp."`
	Time      Text        `key:"time" doc:"An expression for the event time."`
}

// A Sink writes a stream to Kafka.
type Sink struct {
	Mapping
	From        List[Text] `key:"from,required" doc:"The stream to write, or several of one type."`
	Topic       Text       `key:"topic,one" doc:"The topic to write."`
	TopicFrom   Text       `key:"topic_from,one" doc:"An expression for each record's topic."`
	Name        Text       `key:"name" doc:"The sink's name in graphs, metrics and dead letters. Default: its topic."`
	Format      Format     `key:"format" doc:"The format of the values. Default: json for records, lists and maps, or else text."`
	KeyValue    Tree       `key:"key" doc:"An expression for the Kafka key, or one for each of its fields."`
	KeyFormat   Format     `key:"key_format" with:"key" doc:"The format of the keys."`
	Partitioner Text       `key:"partitioner" enum:"java,librdkafka,sarama" doc:"Whose rule places keys. Default: java."`
}

// A Move is one part of a test case. Its keys take effect in the order in which they stand here.
type Move struct {
	Mapping
	Send        Named[List[Tree]] `key:"send" doc:"The records to send to each topic: text, fields, or {value, key, headers, time, partition}."`
	Advance     Text              `key:"advance" doc:"Moves the clock, such as by 15m."`
	Restart     Flag              `key:"restart" doc:"Goes on from the stored state, as after a crash."`
	Drain       Flag              `key:"drain" doc:"Fires every timer and window that is left."`
	Expect      Named[List[Tree]] `key:"expect" doc:"All that has reached each of these topics since it was last checked, in any order."`
	DeadLetters List[DeadLetter]  `key:"dead_letters" doc:"The dead letters since they were last checked, in any order."`
}

// A DeadLetter is one that a test expects.
type DeadLetter struct {
	Mapping
	Step   Text `key:"step,required,short" doc:"The source, step or sink that rejects the record."`
	Reason Text `key:"reason" doc:"Words that the reason must have."`
}

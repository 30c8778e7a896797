// Package codecs turns the bytes of Kafka keys and values into typed values, and back.
package codecs

// A Codec reads and writes values of one type in one format. Tasks call it concurrently.
//
// Two codecs that are [reflect.DeepEqual] count as the same format: a record that no step
// changed then goes from one to the other as its original bytes.
type Codec[T any] interface {
	// Decode fills into, which holds the zero value. It must not keep data, which is reused.
	// A tombstone never reaches it. For a codec such as [JSONOf], into may instead hold a pointer
	// to a zero value, which is then filled.
	Decode(data []byte, into *T) error
	// Encode appends the value's bytes to dst. It must not keep value.
	Encode(dst []byte, value *T) ([]byte, error)
}

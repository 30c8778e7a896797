package fields

import (
	"errors"
	"fmt"
)

// Element stands in a path for any element of a list or map, since a map's keys are payload.
const Element = "[]"

// maxPath keeps the error of a deeply nested value short, and cheap to build.
const maxPath = 200

// ErrMissing and ErrNull say that a required field has no value.
var (
	ErrMissing = errors.New("is missing; send it, or declare the field optional")
	ErrNull    = errors.New("is null; send a value, or declare the field optional")
)

type pathError struct {
	path  string
	cause error
}

func (e *pathError) Error() string { return fmt.Sprintf("field %q %v", e.path, e.cause) }
func (e *pathError) Unwrap() error { return e.cause }

// In says that err, a predicate such as "is missing", arose within the named field.
func In(name string, err error) error {
	var inner *pathError
	switch {
	case err == nil:
		return nil
	case !errors.As(err, &inner):
		return &pathError{name, err}
	case len(inner.path) > maxPath:
		return err
	case inner.path[0] == Element[0]:
		return &pathError{name + inner.path, inner.cause}
	}
	return &pathError{name + "." + inner.path, inner.cause}
}

// Sentence completes a predicate: it names the format, and the subject if no field is named.
func Sentence(format string, err error) error {
	if err == nil {
		return nil
	}
	if _, named := errors.AsType[*pathError](err); named {
		return fmt.Errorf("%s: %w", format, err)
	}
	return fmt.Errorf("%s: the value %w", format, err)
}

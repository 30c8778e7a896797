package protobuf

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/braid/braid/codecs/internal/fields"
)

// Load finds a message, by its full or short name, in a .proto file or a descriptor set. The name
// may be empty if there is only one. Imports are sought beside the file, then in importPaths.
func Load(path, name string, importPaths ...string) (protoreflect.MessageDescriptor, error) {
	files, err := loadFiles(path, importPaths)
	if err != nil {
		return nil, err
	}
	var found []protoreflect.MessageDescriptor
	var names []protoreflect.FullName
	var search func(protoreflect.MessageDescriptors)
	search = func(messages protoreflect.MessageDescriptors) {
		for i := range messages.Len() {
			if m := messages.Get(i); !m.IsMapEntry() {
				if names = append(names, m.FullName()); name == "" || name == string(m.Name()) || name == string(m.FullName()) {
					found = append(found, m)
				}
				search(m.Messages())
			}
		}
	}
	for _, file := range files {
		search(file.Messages())
	}
	if len(found) != 1 {
		slices.Sort(names)
		return nil, fmt.Errorf("%s: %d messages match %q; name one of %v", path, len(found), name, names)
	}
	return found[0], nil
}

func loadFiles(path string, importPaths []string) (files []protoreflect.FileDescriptor, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if filepath.Ext(path) == ".proto" {
		file, err := compileFile(filepath.Base(path), &protocompile.SourceResolver{ImportPaths: append([]string{filepath.Dir(path)}, importPaths...)})
		return []protoreflect.FileDescriptor{file}, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(data, &set); err != nil {
		return nil, fmt.Errorf("%s is neither a .proto file nor a descriptor set: %w", path, err)
	}
	linked, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; make the set with protoc --include_imports", path, err)
	}
	for file := range linked.RangeFiles {
		if !isCommon(file.Path()) {
			files = append(files, file)
		}
	}
	return files, nil
}

// TypeOf returns the job-file type of a message. A field that can be unset is optional.
func TypeOf(message protoreflect.MessageDescriptor) (reflect.Type, error) {
	t, err := structOf(message, nil)
	return t, fields.Sentence("Protobuf", err)
}

func structOf(message protoreflect.MessageDescriptor, outer []protoreflect.FullName) (reflect.Type, error) {
	if slices.Contains(outer, message.FullName()) {
		return nil, fields.ErrRecursive
	}
	var layout []reflect.StructField
	for i := range message.Fields().Len() {
		f := message.Fields().Get(i)
		t, err := valueTypeOf(elementOf(f), append(outer, message.FullName()))
		switch {
		case err != nil:
			return nil, fields.In(string(f.Name()), err)
		case f.IsMap():
			t = reflect.MapOf(reflect.TypeFor[string](), t)
		case f.IsList():
			t = reflect.SliceOf(t)
		case f.HasPresence() && f.Cardinality() != protoreflect.Required:
			t = reflect.PointerTo(t)
		}
		layout = fields.Declare(layout, string(f.Name()), t)
	}
	return reflect.StructOf(layout), nil
}

func valueTypeOf(f protoreflect.FieldDescriptor, outer []protoreflect.FullName) (reflect.Type, error) {
	natural := naturalType(f)
	if natural == nil {
		return structOf(f.Message(), outer)
	}
	switch zero := reflect.Zero(natural); {
	case zero.CanInt(), zero.CanUint():
		return reflect.TypeFor[int64](), nil
	case zero.CanFloat():
		return reflect.TypeFor[float64](), nil
	}
	return natural, nil
}

// elementOf returns the descriptor of a field's values.
func elementOf(f protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if f.IsMap() {
		return f.MapValue()
	}
	return f
}

package protobuf

import (
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/braid/braid/codecs/internal/confluent"
	"github.com/braid/braid/codecs/internal/fields"
)

// schemaOf writes a file as Confluent's Go and Python clients do: a descriptor in Base64.
func schemaOf(file protoreflect.FileDescriptor, known map[string]*confluent.Schema) (*confluent.Schema, error) {
	if s, ok := known[file.Path()]; ok {
		return s, nil
	}
	descriptor := protodesc.ToFileDescriptorProto(file)
	descriptor.SourceCodeInfo = nil
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(descriptor)
	s := &confluent.Schema{Name: file.Path(), Type: sr.TypeProtobuf, Text: base64.StdEncoding.EncodeToString(data)}
	known[s.Name] = s
	for i := 0; i < file.Imports().Len() && err == nil; i++ {
		if imported := file.Imports().Get(i); !registryKnows(imported.Path()) {
			var ref *confluent.Schema
			ref, err = schemaOf(imported.FileDescriptor, known)
			s.References = append(s.References, ref)
		}
	}
	return s, err
}

// registryKnows reports whether Confluent's clients have the file built in, so that schemas need not refer to it.
func registryKnows(path string) bool { return isCommon(path) && path != "google/type/decimal.proto" }

func isCommon(path string) bool {
	return strings.HasPrefix(path, "google/protobuf/") || strings.HasPrefix(path, "google/type/") || strings.HasPrefix(path, "confluent/")
}

func indexOf(d protoreflect.Descriptor) []int {
	if _, ok := d.(protoreflect.MessageDescriptor); !ok {
		return nil
	}
	return append(indexOf(d.Parent()), d.Index())
}

// messageOf compiles a schema from the registry, in source or Base64, and finds a message in it.
func messageOf(s *confluent.Schema, index []int) (message protoreflect.MessageDescriptor, err error) {
	const root = "the writer's schema"
	files := map[string]*confluent.Schema{}
	collect(root, s, files)
	file, err := compileFile(root, protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		found, ok := files[path]
		if !ok {
			return protocompile.SearchResult{}, fs.ErrNotExist
		}
		data, err := base64.StdEncoding.DecodeString(found.Text)
		if err != nil {
			return protocompile.SearchResult{Source: strings.NewReader(found.Text)}, nil
		}
		descriptor := new(descriptorpb.FileDescriptorProto)
		err = proto.Unmarshal(data, descriptor)
		descriptor.Name = &path
		addJSONNames(descriptor.GetMessageType())
		return protocompile.SearchResult{Proto: descriptor}, err
	}))
	if err != nil {
		return nil, fmt.Errorf("has a schema that is not valid: %w", err)
	}
	candidates := file.Messages()
	for _, i := range index {
		if i < 0 || i >= candidates.Len() {
			return nil, confluent.ErrNoSuchMessage
		}
		message = candidates.Get(i)
		candidates = message.Messages()
	}
	return message, nil
}

var underscores = regexp.MustCompile(`_+.?`)

// addJSONNames fills in the default names, which the compiler needs and Python's descriptors leave out.
func addJSONNames(messages []*descriptorpb.DescriptorProto) {
	for _, m := range messages {
		for _, f := range m.GetField() {
			if f.JsonName == nil {
				f.JsonName = new(underscores.ReplaceAllStringFunc(f.GetName(), func(s string) string {
					return strings.ToUpper(strings.TrimLeft(s, "_"))
				}))
			}
		}
		addJSONNames(m.GetNestedType())
	}
}

func collect(name string, s *confluent.Schema, files map[string]*confluent.Schema) {
	if files[name] == nil {
		files[name] = s
		for _, ref := range s.References {
			collect(ref.Name, ref, files)
		}
	}
}

func compileFile(path string, resolver protocompile.Resolver) (protoreflect.FileDescriptor, error) {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.CompositeResolver{resolver, builtIn})}
	files, err := compiler.Compile(context.Background(), path)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// Kinds with the same number here can be read as one another.
var families = map[protoreflect.Kind]int{
	protoreflect.BoolKind: 1, protoreflect.EnumKind: 1,
	protoreflect.Int32Kind: 1, protoreflect.Int64Kind: 1, protoreflect.Uint32Kind: 1, protoreflect.Uint64Kind: 1,
	protoreflect.Sint32Kind: 2, protoreflect.Sint64Kind: 2,
	protoreflect.Fixed32Kind: 3, protoreflect.Sfixed32Kind: 3,
	protoreflect.Fixed64Kind: 4, protoreflect.Sfixed64Kind: 4,
	protoreflect.StringKind: 5, protoreflect.BytesKind: 5,
	protoreflect.FloatKind: 6, protoreflect.DoubleKind: 7, protoreflect.MessageKind: 8, protoreflect.GroupKind: 9,
}

// compatible refuses a field whose number the writer uses for another type, which would be read as zero or nonsense.
func compatible(theirs, ours protoreflect.MessageDescriptor, seen map[[2]protoreflect.FullName]bool) error {
	pair := [2]protoreflect.FullName{theirs.FullName(), ours.FullName()}
	if seen[pair] {
		return nil
	}
	seen[pair] = true
	for i := range ours.Fields().Len() {
		var err error
		mine := ours.Fields().Get(i)
		switch other := theirs.Fields().ByNumber(mine.Number()); {
		case other == nil:
		case families[other.Kind()] != families[mine.Kind()] || other.IsList() && mine.Cardinality() != protoreflect.Repeated:
			err = fmt.Errorf("is %v %v in the writer's schema, but %v %v in ours", other.Cardinality(), other.Kind(), mine.Cardinality(), mine.Kind())
		case mine.Message() != nil:
			err = compatible(other.Message(), mine.Message(), seen)
		}
		if err != nil {
			return fields.In(string(mine.Name()), err)
		}
	}
	return nil
}

package syntax

import (
	"reflect"
)

type object = map[string]any

// JSONSchema describes job files for editors. Marshal it as JSON.
func JSONSchema() map[string]any {
	definitions := object{}
	root := describeStruct(reflect.TypeFor[File](), definitions)
	root["$schema"], root["title"], root["$defs"] = "https://json-schema.org/draft/2020-12/schema", "Braid job file", definitions
	return root
}

func describe(t reflect.Type, definitions object) object {
	switch {
	case t == textType:
		return object{"type": []string{"string", "number", "boolean", "null"}}
	case t == flagType:
		return object{"type": "boolean"}
	case t == treeType:
		return object{}
	case t.Implements(namedType):
		return object{"type": []string{"object", "null"}, "additionalProperties": describe(t.Elem().Field(1).Type, definitions)}
	case t.Kind() == reflect.Slice:
		item := describe(t.Elem(), definitions)
		return object{"anyOf": []object{{"type": []string{"array", "null"}, "items": item}, item}}
	}
	if definitions[t.Name()] == nil {
		definitions[t.Name()] = object{} // actions hold actions
		definitions[t.Name()] = describeStruct(t, definitions)
	}
	return object{"$ref": "#/$defs/" + t.Name()}
}

func describeStruct(t reflect.Type, definitions object) object {
	keys, properties, needs := keysOf(t), object{}, object{}
	for _, k := range keys {
		property := describe(k.Type, definitions)
		if property["description"] = k.Tag.Get("doc"); len(k.enum) > 0 {
			property["enum"] = k.enum
		}
		if properties[k.name] = property; len(k.with) > 0 {
			needs[k.name] = object{"anyOf": eachRequired(k.with)}
		}
	}
	schema := object{"type": "object", "properties": properties, "additionalProperties": false, "dependentSchemas": needs}
	if required := keys.names(isRequired); len(required) > 0 {
		schema["required"] = required
	}
	if kinds := keys.names(isOne); len(kinds) > 0 {
		schema["oneOf"] = eachRequired(kinds)
	}
	if short, ok := keys.find(isShort); ok {
		return object{"anyOf": []any{properties[short.name], schema}}
	}
	return schema
}

func eachRequired(names []string) (choices []object) {
	for _, name := range names {
		choices = append(choices, object{"required": []string{name}})
	}
	return choices
}

package expr

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"

	"github.com/braid/braid/config/internal/suggest"
)

const hintOptional = "it may be absent: test it first with has(x), or give a default with x.orValue(...)"

// habits are what people write from knowing other languages.
var habits = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile(`(?i)\s(and|or)\s|^not\s`), "write && for and, || for or, and ! for not"},
	{regexp.MustCompile(`[^=!<>]=[^=]|===`), "compare with =="},
	{regexp.MustCompile(`<>`), "write != for not equal"},
	{regexp.MustCompile(`\?\?`), "give a default with x.orValue(...)"},
	{regexp.MustCompile(`^\d+(ms|s|m|h)$|\s\d+(ms|s|m|h)\b`), "write a duration as duration('15m')"},
}

func syntaxError(source string, issue *cel.Error) *Error {
	err := &Error{Offset: max(issue.Location.Column(), 0), Message: "the expression cannot be read from here on"}
	for _, line := range strings.Split(source, "\n")[:max(issue.Location.Line()-1, 0)] {
		err.Offset += len([]rune(line)) + 1
	}
	switch word, reserved := strings.CutPrefix(issue.Message, "reserved identifier: "); {
	case reserved:
		err.Message, err.Hint = fmt.Sprintf("%q is a reserved word", word), "write value."+word+" for a field of that name"
	case strings.Contains(issue.Message, "recursion"):
		err.Message = fmt.Sprintf("the expression is nested deeper than the limit of %d", MaxDepth)
	case strings.Contains(issue.Message, "<EOF>'"):
		err.Message, err.Hint = "the expression ends too soon", "inside {...} or [...], put quotes around an expression that has a comma"
	case !strings.HasPrefix(issue.Message, "Syntax error"):
		err.Message = issue.Message
	default:
		err.Hint = "check the quotes and brackets; text needs quotes of its own, as in \"'some text'\""
	}
	for _, habit := range habits {
		if habit.pattern.MatchString(source) {
			err.Hint = habit.hint
			break
		}
	}
	return err
}

func (c *compiler) typeError(issue *cel.Error) *Error {
	err := &Error{Offset: c.offset(issue.ExprID), Message: plain(issue.Message)}
	if strings.Contains(issue.Message, "optional_type(") {
		err.Hint = hintOptional
	}
	given := operands(issue.Message)
	if !strings.Contains(issue.Message, "no matching overload") {
		return err
	}
	name := strings.Split(issue.Message, "'")[1]
	list := plain(strings.Join(given, " and "))
	switch symbol, isOperator := operators.FindReverse(name); {
	case name == operators.Conditional && given[0] == "bool":
		err.Message = "the two results of ? : differ in type: " + plain(given[1]+" and "+given[2])
	case name == operators.Conditional:
		err.Message = "the condition before ? gives " + plain(given[0]) + ", not bool"
	case name == operators.Index:
		err.Message = plain(given[0]) + " cannot be indexed by " + plain(given[1])
	case isOperator && symbol != "":
		err.Message = fmt.Sprintf("%s does not work on %s", symbol, list)
	case len(given) == 0:
		err.Message = name + "() needs arguments"
	default:
		err.Message = fmt.Sprintf("%s() does not work on %s", name, list)
	}
	if err.Hint == "" && len(given) > 1 {
		err.Hint = "convert one of them with int(), double(), decimal() or string()"
	}
	return err
}

var (
	celOptional = regexp.MustCompile(`optional_type\(([^()]*)\)`)
	celList     = regexp.MustCompile(`(list|map)\((?:string, )?([^()]*)\)`)
	celWords    = strings.NewReplacer("google.protobuf.Timestamp", "timestamp", "google.protobuf.Duration", "duration",
		"expected type ", "expected ", "does not support field selection", "has no fields",
		"cannot be range of a comprehension (must be list, map, or dynamic)", "is not a list or a map",
		"undeclared reference to", "there is no", "undefined field", "there is no field")
)

// plain respells CEL's types and terms as a job file has them.
func plain(text string) string {
	for {
		respelled := celList.ReplaceAllString(celOptional.ReplaceAllString(text, "$1?"), "$1<$2>")
		if respelled == text {
			return celWords.Replace(text)
		}
		text = respelled
	}
}

var otherNames = map[string]string{
	"len": "size", "length": "size", "lower": "lowerAscii", "toLowerCase": "lowerAscii", "upper": "upperAscii",
	"toUpperCase": "upperAscii", "str": "string", "toString": "string", "float": "double", "abs": "math.abs",
	"round": "math.round", "floor": "math.floor", "ceil": "math.ceil", "max": "math.greatest", "min": "math.least",
}

func (c *compiler) suggestFunction(name string) string {
	near, ok := otherNames[name]
	if !ok {
		near, ok = suggest.Nearest(name, slices.Collect(maps.Keys(c.env.Functions())))
	}
	if !ok {
		return "the job-file reference lists the functions"
	}
	return fmt.Sprintf("did you mean %q?", near)
}

// causes maps words in the interpreter's errors, which may quote the record, to fixed text.
var causes = []struct {
	words string
	cause failure
}{
	{"no such key", errNoKey}, {"timestamp", errTime}, {"error parsing regexp", errPattern},
	{"cost limit", errCost}, {"overflow", errOverflow}, {"by zero", errDivision}, {"NaN", errNaN},
	{"optional.none", errAbsent}, {"out of range", errIndex}, {"out of bounds", errIndex},
	{"conversion", errConversion}, {"invalid UTF-8", errConversion},
}

func causeOf(err error) failure {
	for _, c := range causes {
		if text := err.Error(); strings.Contains(text, c.words) || text == string(c.cause) {
			return c.cause
		}
	}
	return errOther
}

package expr

import (
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/braid/braid/config/internal/schema"
)

// mend rewrites a call that CEL refuses although its meaning is plain: a number literal beside a
// double or a decimal, or a value beside an optional. It reports whether it changed anything.
func (c *compiler) mend(e ast.Expr, operands []string) (mended bool) {
	if e == nil || e.Kind() != ast.CallKind {
		return false
	}
	name, args := e.AsCall().FunctionName(), arguments(e)
	if len(args) != len(operands) {
		return false
	}
	for _, t := range []*schema.Type{schema.Decimal, schema.Double} {
		if slices.Contains(operands, t.Name) || slices.Contains(operands, "optional_type("+t.Name+")") {
			for _, arg := range args {
				mended = c.widen(arg, t) || mended
			}
		}
	}
	if mended || name != operators.Equals && name != operators.NotEquals && name != operators.Conditional {
		return mended
	}
	last := len(args) - 1
	for plain, other := range map[int]int{last: last - 1, last - 1: last} {
		if !isOptional(operands[plain]) && isOptional(operands[other]) && args[plain].AsCall().FunctionName() != "optional.of" {
			args[plain].SetKindCase(build.NewCall(0, "optional.of", c.moved(args[plain])))
			return true
		}
	}
	return false
}

func isOptional(celType string) bool { return strings.HasPrefix(celType, "optional_type(") }

// widen turns the number literals that e can give into t's, if t is double or decimal.
func (c *compiler) widen(e ast.Expr, t *schema.Type) (widened bool) {
	inner := e.AsList().Elements()
	if e.AsCall().FunctionName() == operators.Conditional {
		inner = e.AsCall().Args()[1:]
	}
	for _, part := range inner {
		widened = c.widen(part, t) || widened
	}
	if e.Kind() != ast.LiteralKind {
		return widened
	}
	whole, isInt := e.AsLiteral().(types.Int)
	_, isDouble := e.AsLiteral().(types.Double)
	switch {
	case t == schema.Double && isInt:
		e.SetKindCase(build.NewLiteral(0, types.Double(whole)))
	case t == schema.Decimal && (isInt || isDouble):
		text := types.String(fmt.Sprint(e.AsLiteral().Value()))
		e.SetKindCase(build.NewCall(0, "decimal", build.NewLiteral(c.newID(e), text)))
	default:
		return false
	}
	return true
}

// arguments lists a call's target, if it has one, and then its arguments.
func arguments(e ast.Expr) []ast.Expr {
	call := e.AsCall()
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}

// operands reads the types from CEL's message about a call that has no overload, which is the only
// place where a failed check gives them. They are written `(a, b)`, or `a.(b)` for a method.
func operands(message string) (all []string) {
	_, signature, ok := strings.Cut(message, "' applied to '")
	if !ok {
		return nil
	}
	signature = strings.TrimSuffix(signature, ")'")
	if target, rest, ok := strings.Cut(signature, ".("); ok {
		all, signature = []string{target}, rest
	}
	signature = strings.TrimPrefix(signature, "(")
	depth, start := 0, 0
	for i, r := range signature + "," {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		case r == ',' && depth == 0 && i > start:
			all, start = append(all, strings.TrimSpace(signature[start:i])), i+1
		}
	}
	return all
}

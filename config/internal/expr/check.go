package expr

import (
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/ext"

	"github.com/braid/braid/config/internal/schema"
)

var language = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(append(ownFunctions(),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.EnableIdentifierEscapeSyntax(),
		ext.Strings(), ext.Regex(), ext.Math(), ext.Lists(), ext.Encoders(),
		cel.ParserRecursionLimit(MaxDepth),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		// CEL's own has() takes only a field selection, and ours also takes a name.
		cel.Macros(cel.GlobalMacro("has", 1, func(f cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
			return f.NewCall("has", args...), nil
		})),
	)...)
})

// A compiler holds one expression on its way from text to closures.
type compiler struct {
	site
	scope   Scope
	records *records
	env     *cel.Env
	tree    *ast.AST
	lastID  int64
	// variables are those that the expression reads, by the names that resolve gave them.
	variables map[string]node

	readsValue      bool
	ifTrue, ifFalse []string
	mistake         *Error
}

var build = ast.NewExprFactory()

// check parses source, binds its names and checks its types.
func check(source string, scope Scope, want *schema.Type) (*compiler, *Error) {
	switch {
	case strings.TrimSpace(source) == "":
		return nil, &Error{Message: "the expression is empty", Hint: `empty text is written "''"`}
	case utf8.RuneCountInString(source) > MaxLength:
		return nil, &Error{Message: fmt.Sprintf("the expression is longer than the limit of %d characters", MaxLength)}
	}
	base, err := language()
	if err != nil {
		return nil, &Error{Message: err.Error()}
	}
	parsed, issues := base.Parse(source)
	if issues.Err() != nil {
		return nil, syntaxError(source, issues.Errors()[0])
	}
	c := &compiler{
		site: site(strings.Join(strings.Fields(source), " ")), scope: scope, env: base, tree: parsed.NativeRep(),
		records: newRecords(base.CELTypeProvider(), scope.Types), variables: map[string]node{},
	}
	c.lastID = ast.MaxID(c.tree)
	root := c.tree.Expr()
	c.ifTrue, c.ifFalse = proves(root, true), proves(root, false)
	if c.resolve(root, context{present: scope.Present}); c.mistake != nil {
		return nil, c.mistake
	}
	if want != nil {
		c.widen(root, want.Required())
	}
	options := []cel.EnvOption{cel.CustomTypeProvider(c.records)}
	for name, variable := range c.variables {
		options = append(options, cel.Variable(name, c.records.celType(variable.typ)))
	}
	if c.env, err = base.Extend(options...); err != nil {
		return nil, &Error{Message: err.Error()}
	}
	return c, c.checkTypes(parsed)
}

// checkTypes runs CEL's checker until it is content, or finds a mistake that mend cannot mend.
func (c *compiler) checkTypes(parsed *cel.Ast) *Error {
	first := map[int64]*Error{} // a call's mistake as it was written, before any mending
	for {
		checked, issues := c.env.Check(parsed)
		if issues.Err() == nil {
			c.tree = checked.NativeRep()
			return nil
		}
		nodes := map[int64]ast.Expr{}
		ast.PreOrderVisit(c.tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) { nodes[e.ID()] = e }))
		mended := false
		for _, issue := range issues.Errors() {
			if first[issue.ExprID] == nil {
				first[issue.ExprID] = c.typeError(issue)
			}
			mended = c.mend(nodes[issue.ExprID], operands(issue.Message)) || mended
		}
		if !mended {
			return first[issues.Errors()[0].ExprID]
		}
	}
}

func (c *compiler) offset(id int64) int {
	at, _ := c.tree.SourceInfo().GetOffsetRange(id)
	return int(at.Start)
}

// newID returns the id for a new node, which errors place where e is.
func (c *compiler) newID(e ast.Expr) int64 {
	c.lastID++
	if at, ok := c.tree.SourceInfo().GetOffsetRange(e.ID()); ok {
		c.tree.SourceInfo().SetOffsetRange(c.lastID, at)
	}
	return c.lastID
}

// moved returns e's content as a new node, so that e can become a node around it.
func (c *compiler) moved(e ast.Expr) ast.Expr {
	inner := build.NewUnspecifiedExpr(c.newID(e))
	inner.SetKindCase(e)
	return inner
}

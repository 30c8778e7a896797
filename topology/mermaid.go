package topology

import (
	"fmt"
	"strings"
)

// Mermaid draws the plan as a flowchart.
func (p *Plan) Mermaid() string {
	escape := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "\n", " ").Replace
	var chart strings.Builder
	chart.WriteString("flowchart LR\n")
	for i, step := range p.Steps {
		switch {
		case step.Topic != "":
			fmt.Fprintf(&chart, "  n%d([\"%s\"])\n", i, escape(step.Topic))
		case step.Name == step.Kind:
			fmt.Fprintf(&chart, "  n%d[\"%s\"]\n", i, escape(step.Name))
		default:
			fmt.Fprintf(&chart, "  n%d[\"%s: %s\"]\n", i, escape(step.Name), escape(step.Kind))
		}
		for _, edge := range step.Inputs {
			label := ""
			if edge.Branch != "" {
				label = `|"` + escape(edge.Branch) + `"|`
			}
			fmt.Fprintf(&chart, "  n%d -->%s n%d\n", p.nodes[edge.Step].id, label, i)
		}
	}
	return chart.String()
}

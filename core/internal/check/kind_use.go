package check

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Use, &kindRules{
		resolve:    resolveUse,
		flow:       useFlow,
		check:      checkUse,
		output:     useOutput,
		readOutput: readUse,
		outcomeAdvice: map[string]string{
			workflow.TimedOut: "A call that times out gives error if it is idempotent, else in_doubt",
		},
	})
}

func resolveUse(c *checker, s *workflow.Step) {
	contract, miss := c.catalog.Capability(s.Capability)
	c.reportMiss(s, s.KindPath(), miss)
	if contract == nil {
		return
	}
	c.Contracts[s] = c.withSchemasOfInput(s, c.asObserved(s, contract).ForInput(s.Input.Source))
	c.describeErrors(s, contract)
	if contract.Unsupported != "" {
		c.report(s, diag.Warning(diag.CapabilityUnsupported, s.KindPath(),
			"every call of %s will fail: %s", contract.Ref, contract.Unsupported))
	}
	c.Sources = append(c.Sources, contract.Source)
	if contract.Source == EventSource {
		s.Input.Fields["key"].MarkAsKey()
	}
	if contract.Recipe != nil {
		c.addChild(s, contract.Recipe)
	}
}

func useFlow(c *checker, f *stepFlow) {
	retryFlow(c, f.step)
	pagesFlow(c, f)
	c.flow.link(f.inside, &f.done, nil, f.succeeded)
}

func checkUse(c *checker, s *workflow.Step) {
	input := schema.DynType
	contract := c.Contracts[s]
	if contract != nil && contract.Recipe != nil {
		input = contract.Recipe.Input.Passed()
		refuseCallSettings(c, s)
	} else if contract != nil {
		input = contract.Input.Type
	}
	c.checkInput(s, input)
	checkOneOf(c, s, input)
	checkRequestAlternatives(c, s)
	checkAddress(c, s)
	checkDownload(c, s)
	checkRetry(c, s)
	if s.Pages != nil {
		checkPages(c, s, input)
	}
}

// refuseCallSettings is for a step that uses a recipe, and so makes no call.
func refuseCallSettings(c *checker, s *workflow.Step) {
	if s.Timeout != nil || s.Retry.Attempts > 1 || s.Idempotent != nil || s.Pages != nil {
		c.report(s, diag.Problem(diag.InvalidDocument, s.Path,
			`%s is a workflow, which takes no "timeout", "retry", "pages" or "idempotent"; to time it, put it in a "steps" block`,
			s.Capability))
	}
}

func useOutput(c *checker, s *workflow.Step) *schema.Type {
	if s.Pages != nil {
		return pagesOutput(c, s)
	}
	return callOutput(c, s)
}

func readUse(r *reader, s *workflow.Step, path schema.Path) {
	if s.Pages != nil {
		r.readTemplate(s.Pages.Items, expr.PathInAnyOrder(path))
		return
	}
	r.readCall(s, path)
}

// callOutput returns the type of the output of each call that the step makes.
func callOutput(c *checker, s *workflow.Step) *schema.Type {
	contract := c.Contracts[s]
	if contract == nil {
		return schema.DynType
	}
	t := c.withAcceptedBody(s, contract.Output.Type)
	for name, prop := range contract.Output.Type.Props {
		if prop.CellTypes != "" {
			t = t.With(name, schema.ListOf(rowType(c, s, prop.CellTypes)))
		}
		if prop.SameAs == "" || s.Pages != nil { // The pages' inputs differ.
			continue
		}
		// The capability gives a field of its input back, so the output has the type of what is given.
		if given := c.valueOf(c.running(s), s.Input).Props[prop.SameAs]; given != nil {
			t = t.With(name, given)
		}
	}
	t = c.withKeysOfInput(s, t)
	if s.OutputSchema != nil {
		t = schema.Overlay(t, s.OutputSchema.Type)
	}
	if declared := t.Props["headers"]; declared != nil && contract.IsHTTP() {
		headers := *declared
		headers.IsHeaders = true
		t = t.With("headers", &headers)
	}
	return t
}

// asObserved returns a step's contract with the output that the catalog has seen, if it has seen one.
func (c *checker) asObserved(s *workflow.Step, contract *Contract) *Contract {
	observer, ok := c.catalog.(Observer)
	if !ok || observer.SeenOutput(s) == nil {
		return contract
	}
	// The contract and its schema are shared, so both are copied.
	output := *contract.Output
	output.Type = observer.SeenOutput(s)
	observed := *contract
	observed.Output = &output
	return &observed
}

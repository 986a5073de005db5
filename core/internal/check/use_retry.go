package check

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// retryIfNotTaken holds for the HTTP failures which say that the request did nothing.
const retryIfNotTaken = "${error.code == 'source_unavailable' || error.?data.status in [429, 503]}"

var retryVariables = []variable{
	{name: workflow.ErrorVariable, typeOf: func(*checker, *workflow.Step) *schema.Type { return errorType }},
}

// retryFlow adds the point at which "retry.if" is evaluated.
func retryFlow(c *checker, s *workflow.Step) {
	if condition := s.Retry.If; condition != nil {
		c.flow.points[condition] = c.flow.bind(&c.flow.nodesOf(s).run, retryVariables)
	}
}

func checkRetry(c *checker, s *workflow.Step) {
	if condition := s.Retry.If; condition != nil {
		c.checkCondition(c.placeWith(s, condition, retryVariables), condition, "retry.if")
		return
	}
	contract := c.Contracts[s]
	if s.Retry.Attempts == 1 || contract == nil || !contract.IsHTTP() || contract.IsIdempotentIn(s) {
		return
	}
	d := c.report(s, diag.Warning(diag.RetryRepeatsEffect, s.Retry.Path,
		`%s is not idempotent, and "retry" sends it again after any error, also a 422, or a 500 that came after the work `+
			`was done; add an "if" that names the errors to retry, or "idempotent": true if a repeat does no harm`, contract.Ref))
	d.Fix = workflow.Put("add", s.Retry.Path+"/if", retryIfNotTaken)
}

package contracts

import "github.com/wf/wf/core/diag"

// maxSurveyedBytes bounds the deferred schemas that RelaxedRules builds. All those of a
// large API would take it many seconds.
const maxSurveyedBytes = 8 << 20

// RelaxedRules warns of each rule in the source's schemas that wf doesn't enforce.
func (o *Offer) RelaxedRules() []diag.Diagnostic { return o.relaxedRules() }

func (o *Offer) findRelaxedRules() []diag.Diagnostic {
	var ofSource []diag.Diagnostic
	var ofItems []diag.Diagnostic
	surveyedBytes := 0
	for n, item := range o.Items {
		if surveyedBytes > maxSurveyedBytes {
			ofSource = append(ofSource, diag.Warning(diag.SchemaRelaxed, "",
				"the schemas are large, so only those of the first %d of %d capabilities were searched for rules that are not enforced",
				n, len(o.Items)))
			break
		}
		var contract *Contract
		if item.Deferred == nil {
			contract = item.Contract(item.Form)
		} else {
			schemas := item.Schemas()
			surveyedBytes += len(schemas.Input) + len(schemas.Output)
			ofSource = diag.AppendNew(ofSource, schemas.Warnings...)
			contract = item.newContract(item.Form, schemas)
		}
		for _, note := range contract.Notes {
			ofItems = append(ofItems, diag.Warning(diag.SchemaRelaxed, note.Path,
				"a rule of %s is not enforced: %s", item.Name, note.Message))
		}
	}
	return append(ofSource, ofItems...)
}

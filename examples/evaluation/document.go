package main

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// writeAPI writes the OpenAPI document that wf reads, from one in the folder tasks.
func (a attempt) writeAPI(name string, isCrowded bool) error {
	text, err := taskFiles.ReadFile("tasks/" + name)
	if err != nil {
		return err
	}
	var document object
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	if isCrowded {
		addCrowd(document["paths"].(object))
	}
	return a.writeJSON(apiFile, document)
}

// records lists the kinds of record in each area of a business suite. Many have names close to
// those that a task needs.
var records = map[string]string{
	"billing":    "invoice draft,recurring invoice,proforma invoice,invoice template,invoice line,credit note,reminder template,reminder schedule,overdue fee,payment plan,payment term,dispute,write off,billing region",
	"purchasing": "supplier,supplier invoice,supplier credit,supplier reminder,purchase order,requisition,goods receipt,tender,bid,framework contract,supplier rating,payment run,spend limit,catalog item",
	"ledger":     "account,journal,posting,cost center,budget,fiscal period,exchange rate,tax code,tax return,fixed asset,accrual,bank account,bank statement,open item",
	"sales":      "customer,customer group,contact,lead,deal,quote,sales order,price list,discount,commission,sales region,forecast,customer visit,customer reminder",
	"marketing":  "campaign budget,campaign template,campaign report,audience,audience member,newsletter,landing page,coupon,survey,referral,ad group,webinar,banner,consent",
	"loyalty":    "loyalty tier,points rule,points forecast,points transfer,reward,reward claim,gift card,gift card credit,member card,member segment,partner member,partner bonus,voucher,stamp card",
	"inventory":  "product,product variant,warehouse,bin,stock count,stock transfer,reservation,lot,serial number,reorder rule,bundle,unit,barcode,scrap report",
	"shipping":   "shipment,parcel,carrier,shipping label,shipping rate,pickup,return,customs form,route,vehicle,driver,tracking event,shipping zone,freight invoice",
	"people":     "employee,team member,applicant,job posting,interview,leave request,timesheet,payslip,bonus payment,expense claim,training,review,shift,benefit",
	"support":    "ticket,ticket queue,macro,article,service level,escalation,call log,chat session,rating,warranty claim,repair order,incident,callback,goodwill credit",
	"projects":   "project,milestone,task,task reminder,time record,project invoice,project member,risk,sprint,board,deliverable,change request,rate card,retainer",
	"admin":      "user,role,group,access token,webhook,audit event,import job,export job,custom field,email template,domain,integration,subscription,subscription invoice",
}

// actions are the operations on each kind of record. In them, * stands for its name.
var actions = []struct{ method, path, id, summary string }{
	{"get", "", "list*s", "List *s, a page at a time"},
	{"post", "", "create*", "Create one *"},
	{"get", "/search", "search*s", "Search *s by text"},
	{"post", "/export", "export*s", "Start an export of all *s"},
	{"post", "/import", "import*s", "Import *s in bulk"},
	{"get", "/{id}", "get*", "Get one * by its id"},
	{"patch", "/{id}", "update*", "Change the fields of one *"},
	{"delete", "/{id}", "delete*", "Delete one * for good"},
	{"post", "/{id}/archive", "archive*", "Move one * to the archive"},
	{"post", "/{id}/restore", "restore*", "Restore an archived *"},
	{"post", "/{id}/copy", "copy*", "Make a copy of one *"},
	{"post", "/{id}/send", "send*", "Send one * by email"},
	{"put", "/{id}/owner", "assign*", "Assign one * to a user"},
	{"get", "/{id}/history", "list*Changes", "List the changes to one *"},
	{"get", "/{id}/notes", "list*Notes", "List the notes on one *"},
	{"post", "/{id}/notes", "add*Note", "Add a note to one *"},
	{"get", "/{id}/tags", "list*Tags", "List the tags of one *"},
	{"post", "/{id}/tags", "add*Tag", "Add a tag to one *"},
}

// addCrowd adds each action on each kind of record to a document's paths: 3,024 operations.
func addCrowd(paths object) {
	for area, names := range records {
		for name := range strings.SplitSeq(names, ",") {
			var camelName string
			for word := range strings.FieldsSeq(name) {
				camelName += strings.ToUpper(word[:1]) + word[1:]
			}
			for _, action := range actions {
				path := "/" + area + "/" + strings.ReplaceAll(name, " ", "-") + "s" + action.path
				operation := crowdOperation(action.method, path)
				operation["operationId"] = strings.Replace(action.id, "*", camelName, 1)
				operation["summary"] = strings.Replace(action.summary, "*", name, 1)
				operation["tags"] = []string{area}
				if paths[path] == nil {
					paths[path] = object{}
				}
				paths[path].(object)[action.method] = operation
			}
		}
	}
}

// crowdOperation returns the parameters, the body and the reply of a generated operation.
func crowdOperation(method, path string) object {
	text := object{"type": "string"}
	record := object{"type": "object", "properties": object{
		"id": text, "name": text, "status": text, "region": text, "owner_id": text, "created_at": text,
	}}
	operation := object{}
	parameters := []object{}
	reply := record
	if strings.Contains(path, "{id}") {
		parameters = append(parameters, object{"name": "id", "in": "path", "required": true, "schema": text})
	}
	switch {
	case method == "get" && !strings.HasSuffix(path, "{id}"):
		for _, name := range []string{"q", "status", "cursor"} {
			parameters = append(parameters, object{"name": name, "in": "query", "schema": text})
		}
		reply = object{"type": "object", "properties": object{"data": object{"type": "array", "items": record}, "next_cursor": text}}
	case method != "get" && method != "delete":
		operation["requestBody"] = object{"content": object{"application/json": object{"schema": record}}}
	}
	operation["parameters"] = parameters
	operation["responses"] = object{"200": object{"description": "OK", "content": object{"application/json": object{"schema": reply}}}}
	return operation
}

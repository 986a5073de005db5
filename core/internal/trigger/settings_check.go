package trigger

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// maxSettingBytes bounds one template, since every delivery and every list of triggers reads it.
const maxSettingBytes = 64 << 10

var knownMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}

// normalized returns the settings as they are stored. It refuses what is wrong with them whatever the deployment.
func (s Settings) normalized() (Settings, error) {
	for _, setting := range []*json.RawMessage{&s.Verify, &s.Map, &s.Reply, &s.Event} {
		*setting = params.Unquote(*setting)
		if _, err := value.Decode(*setting); err != nil && len(*setting) > 0 {
			return s, diag.Errorf(diag.InvalidParams, "a setting of the webhook can't be read: %v", err)
		}
	}
	if max(len(s.Verify), len(s.If), len(s.Map), len(s.Key), len(s.Reply), len(s.Event)) > maxSettingBytes {
		return s, diag.Errorf(diag.TooLarge, "a setting of a webhook has at most %d bytes", maxSettingBytes)
	}
	if s.Event != nil && s.WaitSeconds > 0 {
		return s, diag.Errorf(diag.InvalidParams, "wait_seconds doesn't go with event, which starts no run to wait for")
	}
	if isName, _ := regexp.MatchString(`^([A-Za-z_]\w*)?$`, s.SecretEnv); !isName {
		return s, diag.Errorf(diag.InvalidParams,
			"secret_env is the name of an environment variable, such as STRIPE_SECRET, with no $ and not its value")
	}
	if s.Methods != nil && len(s.Methods) == 0 {
		return s, diag.Errorf(diag.InvalidParams, "methods is empty, so no delivery could arrive")
	}
	s.Methods = slices.Clone(s.Methods)
	for i, given := range s.Methods {
		s.Methods[i] = strings.ToUpper(given)
		if !slices.Contains(knownMethods, s.Methods[i]) {
			return s, diag.Errorf(diag.InvalidParams, "a webhook can't take the method %.20q%s", given, diag.Hint(s.Methods[i], knownMethods))
		}
	}
	return s, nil
}

var (
	requestType = schema.ObjectOf(map[string]*schema.Type{
		"method":  schema.StringType,
		"headers": schema.MapOf(schema.StringType),
		"query":   schema.MapOf(schema.DynType),
		"body":    schema.DynType,
	})
	keyType   = schema.Join(schema.StringType, schema.NumberType)
	eventType = closed(schema.ObjectOf(map[string]*schema.Type{"name": schema.StringType, "key": keyType}, "key"))
	replyType = closed(schema.ObjectOf(map[string]*schema.Type{
		"status":  schema.IntType,
		"headers": schema.MapOf(schema.Join(schema.StringType, schema.NumberType)),
		"body":    schema.DynType,
	}, "status", "headers", "body"))
)

func closed(object *schema.Type) *schema.Type {
	object.Closed = true
	return object
}

// workflowTypes is what a webhook's templates must fit.
type workflowTypes struct {
	// input requires only the fields that a delivery must give.
	input  *schema.Type
	output *schema.Type
	// waits has the wait steps for each event's name.
	waits map[string][]*workflow.Step
}

// withOptional returns an object's type, in which the fields of saved may be absent.
func withOptional(object *schema.Type, saved any) *schema.Type {
	fields, _ := saved.(map[string]any)
	relaxed := *object
	relaxed.Required = maps.Clone(object.Required)
	for name := range fields {
		delete(relaxed.Required, name)
	}
	return &relaxed
}

// templateCheck types a webhook's templates. It is their expr.Env.
type templateCheck struct {
	hook      *hook
	variables map[string]*schema.Type
	// facts are what "if" has shown, for the templates that are evaluated after it.
	facts    []expr.Fact
	problems []diag.Diagnostic
}

// check returns the errors and warnings of the templates.
func (h *hook) check(types workflowTypes) []diag.Diagnostic {
	c := &templateCheck{hook: h, variables: map[string]*schema.Type{"request": requestType}}
	c.checkCondition(h.condition)
	c.assign(h.key, keyType)
	if h.key != nil && h.key.Parts == nil {
		c.report(diag.InvalidValue, "/key", `the key has no "${…}", so every delivery would count as a repeat of the first`)
	}
	if h.event == nil {
		c.assign(h.mapping, types.input)
	} else {
		c.checkEvent(types.waits)
	}
	if h.wait > 0 {
		c.variables["output"] = types.output
	}
	c.checkReply(h.reply)
	return c.problems
}

func (c *templateCheck) report(code, path, format string, args ...any) {
	c.problems = append(c.problems, diag.Problem(code, path, format, args...))
}

// assign checks that a template, which may be nil, fits a type.
func (c *templateCheck) assign(t *expr.Template, want *schema.Type) {
	if found := c.typeOf(t); found != nil {
		c.problems = append(c.problems, misfits(t, found, want)...)
	}
}

// typeOf reports the problems in a template, and returns its type. It returns nil for no template.
func (c *templateCheck) typeOf(t *expr.Template) *schema.Type {
	if t == nil {
		return nil
	}
	found, _, problems := t.Type(c)
	for _, problem := range problems {
		problem.Fix = nil // A patch is for a draft.
		c.problems = append(c.problems, problem)
	}
	var reads expr.ReadFinder
	reads.Follow(t, nil, headerReads{templateCheck: c, path: t.Path})
	return found
}

// misfits returns what keeps a template of the type found from being of the type wanted.
func misfits(t *expr.Template, found, want *schema.Type) []diag.Diagnostic {
	var problems []diag.Diagnostic
	for _, issue := range schema.Assign(found, want) {
		_, rest := t.Reach(issue.Path)
		if issue.Undeclared && rest != "" {
			continue // A value may carry more than a schema asks for.
		}
		problem := diag.Problem(issue.Code, t.Path+issue.Path, "%s", issue.Message)
		if issue.Doubt {
			problem.Severity = diag.SeverityWarning
		}
		problems = append(problems, problem)
	}
	return problems
}

func (c *templateCheck) checkCondition(t *expr.Template) {
	if t == nil {
		return
	}
	if t.Whole() == nil {
		c.report(diag.TypeMismatch, t.Path,
			`a condition is one expression, as in "${request.body.action == 'opened'}", and this is text`)
		return
	}
	c.assign(t, schema.Join(schema.BoolType, schema.NullType))
	c.facts = t.Guards(true)
}

func (c *templateCheck) checkReply(t *expr.Template) {
	if t == nil {
		return
	}
	c.assign(t, replyType)
	if status := fixedValue(t.Fields["status"]); schema.KindOf(status) == schema.Int {
		if _, err := statusOf(status); err != nil {
			c.report(diag.InvalidValue, "/reply/status", "%v", err)
		}
	}
	if headers := t.Fields["headers"]; headers != nil {
		for _, name := range value.Keys(headers.Fields) {
			if err := checkReplyHeader(name); err != nil {
				c.report(diag.InvalidValue, headers.Fields[name].Path, "%v", err)
			}
		}
	}
}

// fixedValue returns nil for a template that is nil, or that is a string with an expression.
func fixedValue(t *expr.Template) any {
	if t == nil || t.Parts != nil {
		return nil
	}
	return t.Source
}

// Variable implements expr.Env.
func (c *templateCheck) Variable(name string) *schema.Type { return c.variables[name] }

// Variables implements expr.Env.
func (c *templateCheck) Variables() []string { return value.Keys(c.variables) }

// Step implements expr.Env.
func (c *templateCheck) Step(_, _ string) (*schema.Type, string) {
	return nil, `a webhook's templates see "request", and its reply also "output"`
}

// StepIDs implements expr.Env.
func (c *templateCheck) StepIDs() []string { return nil }

// Known implements expr.Env.
func (c *templateCheck) Known(fact expr.Fact) bool { return slices.Contains(c.facts, fact) }

// headerReads reports each read of a header that a template can never see.
type headerReads struct {
	*templateCheck
	path string
}

// Read implements expr.ReadEnv.
func (r headerReads) Read(variable string, path schema.Path) {
	if variable != "request" || len(path) < 2 || path[0].Key != "headers" {
		return
	}
	name := path[1].Key
	if r.hook.isCredential(name) {
		r.report(diag.UnknownField, r.path, "request.headers leaves out %q, since it carries a credential; verify checks those", name)
	} else if lower := strings.ToLower(name); lower != name {
		r.report(diag.UnknownField, r.path, "the names in request.headers are in lower case; write %q", lower)
	}
}

// refusal returns an error with all the problems if one of them is an error, and else nil.
func refusal(problems []diag.Diagnostic) error {
	first := slices.IndexFunc(problems, func(d diag.Diagnostic) bool { return d.Severity == diag.SeverityError })
	if first < 0 {
		return nil
	}
	err := diag.Errorf(diag.InvalidParams, "the webhook's %s: %s", value.Dotted(problems[first].Path), problems[first].Message)
	err.Diagnostics = problems
	return err
}

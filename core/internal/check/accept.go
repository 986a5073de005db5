package check

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// withAcceptedBody narrows the output of an HTTP call that offers several media types, such as JSON
// and PDF, to the one that the step asks for. If only a run can tell which that is, all stay.
func (c *checker) withAcceptedBody(s *workflow.Step, output *schema.Type) *schema.Type {
	body := output.Props["body"]
	isOnRequest := func(member *schema.Type) bool { return member.Accept != nil }
	if body == nil || !slices.ContainsFunc(body.Alts, isOnRequest) {
		return output
	}
	accept, isKnown := acceptHeader(c.valueOf(c.running(s), s.Input))
	if !isKnown {
		return output
	}

	members := slices.DeleteFunc(slices.Clone(body.Alts), func(member *schema.Type) bool { return !asksFor(accept, member) })
	if len(members) == 0 {
		members = slices.DeleteFunc(slices.Clone(body.Alts), isOnRequest)
	} else if strings.Contains(accept, ",") {
		return output // The server chooses among several.
	}
	accepted := &schema.Type{Kind: schema.Union, Alts: members}
	if len(members) == 1 {
		accepted = members[0]
	}
	if c.acceptedBodies == nil {
		c.acceptedBodies = map[*workflow.Step]*schema.Type{}
	}
	c.acceptedBodies[s] = accepted
	return output.With("body", accepted)
}

// AsksForOneBody reports whether the step expects one of several bodies that its contract allows.
// An output may then have BrokenReads though it keeps the contract.
func (p *Program) AsksForOneBody(s *workflow.Step) bool { return p.acceptedBodies[s] != nil }

// readsIntoBody reports whether a path leads to a part of an HTTP reply's body.
func readsIntoBody(path schema.Path) bool { return len(path) > 1 && path[0].Key == "body" }

// acceptHeader returns an input's header.Accept in lower case, or "" if it has none. It
// reports false if the header is not a constant.
func acceptHeader(input *schema.Type) (accept string, isKnown bool) {
	header := input.Props["header"]
	if header == nil {
		return "", true
	}
	for _, name := range value.Keys(header.Props) {
		if !strings.EqualFold(name, "Accept") {
			continue
		}
		constants := header.Props[name].Enum
		if len(constants) != 1 {
			return "", false
		}
		text, _ := constants[0].(string)
		return strings.ToLower(text), true
	}
	return "", true
}

// asksFor reports whether an Accept header names one of a member's media types. Either may be a range, such as image/*.
func asksFor(accept string, member *schema.Type) bool {
	return slices.ContainsFunc(member.Accept, func(name string) bool {
		group, _, _ := strings.Cut(name, "/")
		return strings.Contains(accept, strings.TrimSuffix(name, "*")) || strings.Contains(accept, group+"/*")
	})
}

package mcpfront

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
)

const (
	maxTestedWorkflows = 64
	maxTestedBytes     = 64 << 10
	testedKeyBytes     = 8

	// sameWorkflow is the placeholder in draft.test's next actions.
	sameWorkflow = "<the same workflow>"
)

// testedWorkflows holds the last workflows that draft_test was given, so that an agent can write {"tested": key}
// for one and need not send it again. A key is a hash of the content, so it never comes to mean another workflow.
// It is safe for concurrent use.
type testedWorkflows struct {
	mu sync.Mutex
	// recent has the oldest first.
	recent []testedWorkflow
}

type testedWorkflow struct {
	key      string
	document jsontext.Value
}

// offer keeps the workflow of a draft_test, which may be nil, and puts its key in the reply's next actions.
func (t *testedWorkflows) offer(workflow, reply jsontext.Value) jsontext.Value {
	if workflow == nil || workflow.Kind() == jsontext.KindNull || len(workflow) > maxTestedBytes {
		return reply
	}
	key := testedKeyOf(workflow)
	if key == "" {
		key = t.keep(workflow)
	}
	withKey := func(given jsontext.Value) jsontext.Value {
		if textOf(given) != sameWorkflow {
			return given
		}
		return encode(object{"tested": key})
	}
	return editMember(reply, "next_actions", func(actions jsontext.Value) jsontext.Value {
		return editChildren(actions, func(_ string, action jsontext.Value) jsontext.Value {
			return editMember(action, "params", func(params jsontext.Value) jsontext.Value {
				return editMember(params, "workflow", withKey)
			})
		})
	})
}

func (t *testedWorkflows) keep(document jsontext.Value) (key string) {
	hash := sha256.Sum256(document)
	key = hex.EncodeToString(hash[:testedKeyBytes])
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recent = slices.DeleteFunc(t.recent, func(w testedWorkflow) bool { return w.key == key })
	t.recent = append(t.recent, testedWorkflow{key: key, document: document.Clone()})
	if len(t.recent) > maxTestedWorkflows {
		t.recent = slices.Delete(t.recent, 0, 1)
	}
	return key
}

// expand returns an operation's parameters with the workflow itself in place of its key.
func (t *testedWorkflows) expand(params jsontext.Value) (jsontext.Value, error) {
	key := testedKeyOf(member(params, "workflow"))
	if key == "" {
		return params, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, w := range t.recent {
		if w.key == key {
			return setMember(params, "workflow", w.document), nil
		}
	}
	refusal := diag.Errorf(diag.NotFound, "this server doesn't hold the tested workflow %q; it keeps only the last few, until it stops", key)
	refusal.NextActions = []diag.NextAction{{
		Operation: "draft.test", Params: object{"workflow": "<the whole workflow>"}, Why: "send the workflow itself, here or to publish",
	}}
	return nil, refusal
}

// testedKeyOf returns the key of a {"tested": key}, and "" for any other value. It also reads one that was sent as a string.
// One with further members is left for the check to refuse, since they would be lost.
func testedKeyOf(workflow jsontext.Value) string {
	if workflow.Kind() == jsontext.KindString {
		workflow = jsontext.Value(textOf(workflow))
	}
	key := textOf(member(workflow, "tested"))
	if key == "" || string(setMember(workflow, "tested", nil)) != "{}" {
		return ""
	}
	return key
}

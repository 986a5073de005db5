package core

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

type stateRequest struct {
	byID
	Set     json.RawMessage `json:"set,omitzero" jsonschema:"{property: new value}"`
	Clear   []string        `json:"clear,omitzero" jsonschema:"Properties to return to their defaults"`
	IfState json.RawMessage `json:"if_state,omitzero" jsonschema:"Refuse unless what you change is still as in this"`
	unbounded
}

type stateReply struct {
	ID    string         `json:"id"`
	State jsontext.Value `json:"state,omitzero"`
	reply.Bounds
}

// deploymentState shows a deployment's persisted state, after it has made the request's changes, all or none.
func (a *WorkflowApi) deploymentState(ctx context.Context, r stateRequest) (stateReply, error) {
	d, err := lookup.Deployment(ctx, a.store.Deployments, r.ID)
	if err != nil {
		return stateReply{}, err
	}
	if r.Set != nil || len(r.Clear) > 0 {
		if err := a.changeState(ctx, d, r); err != nil {
			return stateReply{}, err
		}
	}
	state, err := a.states.Current(ctx, d.ID)
	if err != nil {
		return stateReply{}, err
	}
	out := stateReply{ID: d.ID}
	out.State = out.Bound("/state", value.Encode(state.Values), r.Full)
	return out, nil
}

func (a *WorkflowApi) changeState(ctx context.Context, d record.Deployment, r stateRequest) error {
	artifact, err := lookup.Artifact(ctx, a.library, d.Artifact)
	if err != nil {
		return err
	}
	set, err := a.checkedStateValues(artifact.Program, r)
	if err != nil {
		return err
	}
	seen, err := decodeProperties("if_state", r.IfState)
	if err != nil {
		return err
	}
	changed := slices.Concat(value.Keys(set), r.Clear)
	declared := value.Keys(machine.PersistedVariables(artifact.Program))
	return a.states.Update(ctx, d.ID, func(stored map[string]any) (map[string]any, error) {
		for _, key := range changed {
			if r.IfState != nil && !haveSameProperty(stored, seen, key) {
				return nil, diag.Errorf(diag.Conflict, "the state is left as it is, since its %q differs from that in if_state", key)
			}
		}
		// An earlier version of the workflow may have stored keys that this one doesn't declare.
		known := slices.Concat(declared, value.Keys(stored))
		next := map[string]any{}
		maps.Copy(next, stored)
		for _, key := range r.Clear {
			if !slices.Contains(known, key) {
				return nil, notPersisted(key, known)
			}
			delete(next, key)
		}
		maps.Copy(next, set)
		return next, nil
	})
}

// decodeProperties reads the parameter of that name, which is an object or absent.
func decodeProperties(name string, data []byte) (map[string]any, error) {
	if data == nil {
		return nil, nil
	}
	given, err := value.Decode(data)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "%q can't be read: %v", name, err)
	}
	properties, _ := given.(map[string]any)
	return properties, nil
}

// haveSameProperty reports whether two states lack the key, or have the same value for it.
// It takes 5.0 for 5, since a client in JavaScript can't send back the one that it was given.
func haveSameProperty(a, b map[string]any, key string) bool {
	canonical := func(state map[string]any) jsontext.Value {
		v, has := state[key]
		if !has {
			return nil
		}
		text := jsontext.Value(value.Encode(v))
		_ = text.Canonicalize(jsontext.CanonicalizeRawInts(false)) // An error leaves the text as it is.
		return text
	}
	return bytes.Equal(canonical(a), canonical(b))
}

// checkedStateValues returns the request's "set", if a run of the program could have stored it.
func (a *WorkflowApi) checkedStateValues(program *check.Program, r stateRequest) (map[string]any, error) {
	set, err := decodeProperties("set", r.Set)
	if err != nil || set == nil {
		return nil, err
	}
	variables := machine.PersistedVariables(program)
	limits := machine.Limits{Limits: a.limits().forDriver().Run}
	for _, key := range value.Keys(set) {
		declared := variables[key]
		if declared == nil {
			return nil, notPersisted(key, value.Keys(variables))
		}
		if slices.Contains(r.Clear, key) {
			return nil, diag.Errorf(diag.InvalidParams, `%q is in both "set" and "clear"`, key)
		}
		if failure := limits.CheckSize(set[key], "the value of "+key); failure != nil {
			return nil, diag.Errorf(diag.TooLarge, "%s", failure.Message)
		}
		if list, _ := set[key].([]any); declared.MaxItems > 0 && len(list) > declared.MaxItems {
			return nil, diag.Errorf(diag.InvalidParams, "%s has %d items, and its max_items is %d", key, len(list), declared.MaxItems)
		}
	}
	if misfit := machine.Misfit(program, set); misfit != "" {
		return nil, diag.Errorf(diag.InvalidParams, "the state would break state_schema: %s", misfit)
	}
	return set, nil
}

func notPersisted(key string, known []string) error {
	return diag.Errorf(diag.InvalidParams, "the deployment persists no %q%s", key, diag.Hint(key, known))
}

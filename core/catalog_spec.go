package core

import (
	"encoding/json"
	"errors"
	"fmt"
)

// SourceSpec is a source as the config file writes it: one JSON object with
// "id", "kind" and the settings, which the source's family decodes.
type SourceSpec struct {
	ID   string
	Kind string
	// Settings is an object of every other key.
	Settings json.RawMessage
}

// UnmarshalJSON takes "id" and "kind" out of the object.
func (s *SourceSpec) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return errors.New("a source must be an object")
	}
	if err := takeString(fields, "id", &s.ID); err != nil {
		return err
	}
	if err := takeString(fields, "kind", &s.Kind); err != nil {
		return err
	}
	settings, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	s.Settings = settings
	return nil
}

// takeString moves a key's value out of fields. It leaves into as it is if the key is absent.
func takeString(fields map[string]json.RawMessage, key string, into *string) error {
	raw, ok := fields[key]
	if !ok {
		return nil
	}
	if json.Unmarshal(raw, into) != nil {
		return fmt.Errorf("a source's %q must be a string", key)
	}
	delete(fields, key)
	return nil
}

// MarshalJSON writes "kind" and "id", then the settings.
func (s SourceSpec) MarshalJSON() ([]byte, error) {
	head, err := json.Marshal(struct {
		Kind string `json:"kind"`
		ID   string `json:"id"`
	}{Kind: s.Kind, ID: s.ID})
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if len(s.Settings) > 0 {
		if err := json.Unmarshal(s.Settings, &fields); err != nil {
			return nil, err
		}
	}
	if len(fields) == 0 {
		return head, nil
	}
	tail, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	// The two objects become one: a comma replaces the first one's } and the second one's {.
	head[len(head)-1] = ','
	return append(head, tail[1:]...), nil
}

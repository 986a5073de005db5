package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/wfcli/internal/object"
)

const (
	// LockName is the name of the lock file, which lies beside the project file.
	LockName = "wf.lock.json"
	// lockVersion is the format of that file.
	lockVersion = 1
)

// ErrDamaged is in the chain of the error for a lock file that can't be read, such as one with a merge conflict.
var ErrDamaged = errors.New("run wf lock to write the file again")

// Lock is the content of a lock file: what a project's workflows use of the world outside their files.
// configs/lock.schema.json describes the same keys.
type Lock struct {
	Schema  string                   `json:"$schema,omitempty"`
	Version int                      `json:"version"`
	Sources map[string]*lockedSource `json:"sources"`
	// Workflows has the subworkflows that only a server has, by their name, or by "name@version".
	Workflows map[string]json.RawMessage `json:"workflows,omitempty"`
	// Deployments has the input schema of each deployment that is started, and that only a server has.
	Deployments map[string]json.RawMessage `json:"deployments,omitempty"`
}

type lockedSource struct {
	// Unreachable says that the source exists, and that its contracts are not known.
	Unreachable     bool                `json:"unreachable,omitempty"`
	ErrorDataSchema json.RawMessage     `json:"error_data_schema,omitempty"`
	Capabilities    map[string]contract `json:"capabilities,omitempty"`
}

// contract is a capability without its name.
type contract struct {
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"input_schema,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	Outcomes     []string        `json:"outcomes,omitempty"`
	Idempotent   bool            `json:"idempotent,omitempty"`
	Lenient      bool            `json:"lenient,omitempty"`
	Unsupported  string          `json:"unsupported,omitempty"`
	Form         string          `json:"form,omitempty"`
	Workflow     json.RawMessage `json:"workflow,omitempty"`
}

func contractOf(c capability.Capability) contract {
	return contract{
		Description:  c.Description,
		InputSchema:  c.InputSchema,
		OutputSchema: c.OutputSchema,
		Outcomes:     c.Outcomes,
		Idempotent:   c.Idempotent,
		Lenient:      c.Lenient,
		Unsupported:  c.Unsupported,
		Form:         c.Form,
		Workflow:     c.Workflow,
	}
}

// named returns a capability that is never local, since a sandbox can't call it.
func (c contract) named(name string) capability.Capability {
	return capability.Capability{
		Name:         name,
		Description:  c.Description,
		InputSchema:  c.InputSchema,
		OutputSchema: c.OutputSchema,
		Outcomes:     c.Outcomes,
		Idempotent:   c.Idempotent,
		Lenient:      c.Lenient,
		Unsupported:  c.Unsupported,
		Form:         c.Form,
		Workflow:     c.Workflow,
	}
}

// NewLock returns a lock that has nothing.
func NewLock() *Lock {
	return &Lock{
		Version:     lockVersion,
		Sources:     map[string]*lockedSource{},
		Workflows:   map[string]json.RawMessage{},
		Deployments: map[string]json.RawMessage{},
	}
}

// ParseLock reads a lock file. Its error has the file's name and the line, and says how to make a new one.
func ParseLock(path string, data []byte) (*Lock, error) {
	document, err := jsonfile.ToJSON(path, data)
	if err != nil {
		return nil, fmt.Errorf("%w; %w", err, ErrDamaged)
	}
	if version, _ := strconv.Atoi(string(object.Parse(document).Get("version"))); version > lockVersion {
		return nil, diag.Errorf(diag.NeedsNewerWf,
			"%s was written by a newer wf in format %d, and this one reads format %d; upgrade wf", path, version, lockVersion)
	}
	lock := NewLock()
	if problems := jsonfile.Decode(document, lock); len(problems) > 0 {
		line := jsonfile.Line(path, data, problems[0].Path)
		return nil, fmt.Errorf("%s:%d: %s; %w", path, line, problems[0].Message, ErrDamaged)
	}
	maps.DeleteFunc(lock.Sources, func(_ string, source *lockedSource) bool { return source == nil })
	return lock, nil
}

// Encode returns the file's text. It has one value on each line, with sorted keys, so equal locks give equal bytes.
func (l *Lock) Encode() []byte {
	text := jsontext.Value(object.Encode(l))
	_ = text.Format(jsontext.ReorderRawObjects(true), jsontext.WithIndent("  ")) // It is JSON that has been parsed or written.
	return append(text, '\n')
}

// Keep adds the entries that only an earlier lock has.
func (l *Lock) Keep(earlier *Lock) {
	for id, source := range l.Sources {
		if other := earlier.Sources[id]; other != nil && !source.Unreachable {
			addMissing(source.Capabilities, other.Capabilities)
		}
	}
	addMissing(l.Sources, earlier.Sources)
	addMissing(l.Workflows, earlier.Workflows)
	addMissing(l.Deployments, earlier.Deployments)
}

func addMissing[V any](to, from map[string]V) {
	for key, value := range from {
		if _, exists := to[key]; !exists {
			to[key] = value
		}
	}
}

// Changes describes, in order, each entry in which a newer lock differs from this one.
func (l *Lock) Changes(newer *Lock) []string {
	before := l.entries()
	after := newer.entries()
	changes := []string{}
	for name, value := range after {
		if earlier, existed := before[name]; !existed {
			changes = append(changes, name+" is new")
		} else if !bytes.Equal(earlier, value) {
			changes = append(changes, name+" has changed")
		}
	}
	for name := range before {
		if after[name] == nil {
			changes = append(changes, name+" is not used")
		}
	}
	slices.Sort(changes)
	return changes
}

// entries returns the parts of a lock, by what messages call them. Equal parts have equal bytes.
func (l *Lock) entries() map[string][]byte {
	entries := map[string][]byte{}
	add := func(name string, value any) {
		text := jsontext.Value(object.Encode(value))
		_ = text.Format(jsontext.ReorderRawObjects(true))
		entries[name] = text
	}
	for id, source := range l.Sources {
		add("the source "+id, lockedSource{Unreachable: source.Unreachable, ErrorDataSchema: source.ErrorDataSchema})
		for name, c := range source.Capabilities {
			add("the capability "+id+"."+name, c)
		}
	}
	for name, document := range l.Workflows {
		add("the workflow "+name, document)
	}
	for id, input := range l.Deployments {
		add("the deployment "+id, input)
	}
	return entries
}

func (l *Lock) sourceIDs(context.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(l.Sources)), nil
}

func (l *Lock) listing(_ context.Context, id string) (*capability.Listing, error) {
	source := l.Sources[id]
	if source.Unreachable {
		return nil, errors.New(LockName + " has none of its contracts; run wf lock where it can be reached")
	}
	listing := &capability.Listing{ErrorDataSchema: source.ErrorDataSchema}
	for _, name := range slices.Sorted(maps.Keys(source.Capabilities)) {
		listing.Capabilities = append(listing.Capabilities, source.Capabilities[name].named(name))
	}
	return listing, nil
}

func workflowKey(name string, version int) string {
	if version == 0 {
		return name
	}
	return name + "@" + strconv.Itoa(version)
}

func (l *Lock) workflow(_ context.Context, name string, version int) (json.RawMessage, error) {
	return l.Workflows[workflowKey(name, version)], nil
}

func (l *Lock) deploymentInput(_ context.Context, id string) (json.RawMessage, error) {
	return l.Deployments[id], nil
}

func (l *Lock) failure() error { return nil }

// explainUnknown rewords the diagnostic about a step's "use". It drops the fix, which would
// replace a capability that is only new with the nearest one that happens to be locked.
func (l *Lock) explainUnknown(d *diag.Diagnostic, use json.RawMessage) {
	name, isText := object.Text(use)
	if !isText {
		parts := object.Parse(use)
		name = parts.Text("source") + "." + parts.Text("capability")
	}
	if isPlatform := strings.HasPrefix(name, "wf."); isPlatform {
		return
	}
	var locked []string
	for id, source := range l.Sources {
		for other := range source.Capabilities {
			locked = append(locked, id+"."+other)
		}
	}
	d.Fix = nil
	d.Message = fmt.Sprintf("the capability %q is not in %s; run wf lock to add it", name, LockName)
	if near := diag.Nearest(name, locked); len(near) > 0 {
		d.Message += fmt.Sprintf(", or did you mean %q? --fix leaves it, as the lock file has only the capabilities in use", near[0])
	}
}

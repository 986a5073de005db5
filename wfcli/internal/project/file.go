package project

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/wf/wf/core/jsonfile"
)

// File is what a project file holds. configs/project.schema.json describes the same keys.
type File struct {
	Schema string `json:"$schema,omitzero"`
	Name   string `json:"name"`
	// Workflows lists the files that no deployment names, such as subworkflows.
	Workflows []string `json:"workflows,omitempty"`
	// Versions gives a workflow file the number by which a step's "version" names it.
	Versions map[string]int `json:"versions,omitempty"`
	Entries
	Environments map[string]Environment `json:"environments,omitzero"`
}

// Environment is a value of "environments".
type Environment struct {
	// URL is that of the environment's server, or "".
	URL string `json:"url,omitzero"`
	Entries
}

// Entries is the part of a project that an environment can change.
type Entries struct {
	Deployments []Deployment `json:"deployments,omitzero"`
	Triggers    []Trigger    `json:"triggers,omitzero"`
}

// Deployment is an entry of "deployments".
type Deployment struct {
	ID string `json:"id"`
	// Workflow is a file's path from the project's folder, with forward slashes.
	Workflow string `json:"workflow"`
	// Bindings maps a logical source to a concrete one.
	Bindings map[string]string `json:"bindings,omitzero"`
	// Vars is an object, or nil.
	Vars json.RawMessage `json:"vars,omitzero"`
	Tool bool            `json:"tool,omitzero"`
}

// Trigger is an entry of "triggers". Its keys are the parameters of trigger.save that hold no secret, and "paused".
type Trigger struct {
	ID          string          `json:"id"`
	Deployment  string          `json:"deployment"`
	Input       json.RawMessage `json:"input,omitzero"`
	Cron        string          `json:"cron,omitzero"`
	Timezone    string          `json:"timezone,omitzero"`
	Missed      string          `json:"missed,omitzero"`
	Overlap     string          `json:"overlap,omitzero"`
	Form        bool            `json:"form,omitzero"`
	Webhook     bool            `json:"webhook,omitzero"`
	Verify      json.RawMessage `json:"verify,omitzero"`
	SecretEnv   string          `json:"secret_env,omitzero"`
	If          string          `json:"if,omitzero"`
	Map         json.RawMessage `json:"map,omitzero"`
	Key         string          `json:"key,omitzero"`
	WaitSeconds float64         `json:"wait_seconds,omitzero"`
	Reply       json.RawMessage `json:"reply,omitzero"`
	Methods     []string        `json:"methods,omitzero"`
	Event       json.RawMessage `json:"event,omitzero"`
	// Paused is nil for a trigger that is paused only if a person has paused it.
	Paused *bool `json:"paused,omitzero"`
}

// Mistake is a problem at a place in a file.
type Mistake struct {
	File string
	// Line and Column count from 1.
	Line, Column int
	Message      string
}

// String returns "file:line:column: message".
func (m Mistake) String() string {
	return fmt.Sprintf("%s:%d:%d: %s", m.File, m.Line, m.Column, m.Message)
}

// Mistakes is the error for a project file that can't be used. It has every problem that was found.
type Mistakes []Mistake

// Error has one line for each mistake.
func (list Mistakes) Error() string {
	lines := make([]string, len(list))
	for i, m := range list {
		lines[i] = m.String()
	}
	return strings.Join(lines, "\n")
}

// Text is a file as it was read.
type Text struct {
	// Path is how to open the file from the working directory.
	Path  string
	Bytes []byte
}

// At places a message at the value that a JSON Pointer names, or at its nearest parent that exists.
func (t Text) At(pointer, message string) Mistake {
	line, column := jsonfile.Position(t.Path, t.Bytes, pointer)
	return Mistake{File: t.Path, Line: max(line, 1), Column: max(column, 1), Message: message}
}

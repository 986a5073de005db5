// Package project reads a project: a folder whose wf.project.json (or .yaml) says what is deployed.
//
// [Find] looks for that file, and [Load] reads it, merges one environment into it, and reads
// the workflow files. The package reaches no store, server or source. So it checks only the
// shape of the project file, and leaves the workflows and triggers to the API.
//
// Start reading at Load in project.go. file.go has the keys of the file, environment.go merges
// an environment, and workflows.go finds the workflow files and orders them.
package project

package contracts

import (
	"context"
	"errors"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/patch"
)

// ScopeAt returns what the check knows at a JSON Pointer of a document. The place need not hold anything yet.
// An output that its schema leaves open has the shape that it has been seen with.
func (l *Library) ScopeAt(ctx context.Context, document []byte, path string) (*check.Scope, error) {
	decoded, err := DecodeDocument(document)
	if err != nil {
		return nil, err
	}
	probed, exact, err := patch.Put(decoded, path, check.Placeholder)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the path %q leads nowhere in the workflow: %v", path, err)
	}
	parsed, _, err := l.Parse(probed)
	if err != nil {
		return nil, err
	}
	finder, err := l.Finder(ctx)
	if err != nil {
		return nil, err
	}
	catalog := newDraftCatalog(finder)
	// The first check finds each step's capability, and so the shapes that its outputs have had.
	program, _ := check.Check(parsed, nil, withoutCompiler{learnedCatalog{draftCatalog: catalog}})
	seen := l.seenOutputs(ctx, &Draft{Program: program, used: catalog.used})
	scope := check.ScopeAt(parsed, withoutCompiler{learnedCatalog{draftCatalog: catalog, seen: seen}}, exact)
	if err := errors.Join(catalog.err, ctx.Err()); err != nil {
		return nil, err
	}
	if scope == nil {
		return nil, diag.Errorf(diag.InvalidParams,
			"no expression can stand at %q; one can in a step's input, if or set, for example", path)
	}
	return scope, nil
}

// withoutCompiler spares a check the compiling of code steps, which changes no type.
type withoutCompiler struct{ learnedCatalog }

// Compile implements check.Compiler.
func (withoutCompiler) Compile(string) *check.SyntaxError { return nil }

package contracts

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/value"
)

const (
	// compileTimeout bounds the syntax check of one text, with the wait for a worker.
	compileTimeout = 20 * time.Second
	// maxSoundCode bounds the texts that a Library remembers to compile.
	maxSoundCode = 4096
)

// Compile implements check.Compiler.
func (c *draftCatalog) Compile(code string) *check.SyntaxError {
	if c.err != nil {
		return nil
	}
	mistake, err := c.library.compileCode(c.ctx, code)
	c.err = err
	return mistake
}

// compileCode asks a worker, unless the text has compiled before: a draft is checked again with each patch.
// The error is for a failure that says nothing of the text.
func (l *Library) compileCode(ctx context.Context, code string) (*check.SyntaxError, error) {
	hash := sha256.Sum256([]byte(code))
	l.mu.RLock()
	isSound := l.soundCode[hash]
	l.mu.RUnlock()
	if isSound {
		return nil, nil
	}

	ctx, cancel := context.WithTimeout(ctx, compileTimeout)
	defer cancel()
	call := capability.Call{Capability: capability.CheckCode, Input: value.Encode(map[string]any{"code": code})}
	result := l.Call(ctx, capability.CodeSource, call)
	switch {
	case result.Error == nil:
		l.keepSoundCode(hash)
		return nil, nil
	case result.Delivery == capability.Unsent:
		return nil, diag.Errorf(diag.Unavailable, "the code can't be checked: %s", result.Error.Message)
	case result.Delivery == capability.Unanswered:
		return &check.SyntaxError{Message: "the code is too large or too deeply nested to be compiled"}, nil
	}
	var data struct {
		Line int `json:"line"`
	}
	_ = json.Unmarshal(result.Error.Data, &data) // There is no data if the line isn't known.
	return &check.SyntaxError{Message: result.Error.Message, Line: data.Line}, nil
}

func (l *Library) keepSoundCode(hash [sha256.Size]byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.soundCode == nil || len(l.soundCode) >= maxSoundCode {
		l.soundCode = map[[sha256.Size]byte]bool{}
	}
	l.soundCode[hash] = true
}

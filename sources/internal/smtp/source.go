package smtp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/upload"
)

const sendName = "send"

const outputSchema = `{"type": "object", "required": ["message_id"], "additionalProperties": false, "properties": {
	"message_id": {"type": "string", "description": "The Message-ID header, without its angle brackets."}}}`

// listing is the same for every source.
var listing = &capability.Listing{
	Capabilities: []capability.Capability{{
		Name:         sendName,
		Description:  "Send an email, with a body in text, Markdown or HTML, and attachments.",
		InputSchema:  inputSchema(),
		OutputSchema: json.RawMessage(outputSchema),
	}},
	ErrorDataSchema: json.RawMessage(refusalSchema),
}

// source is one account on a mail server. It is safe for concurrent use.
type source struct {
	config config
	auth   *auth.Access

	// lifetime ends at Close, and every session with it.
	lifetime context.Context
	stop     context.CancelFunc
}

var _ interface {
	family.Prober
	family.Validator
} = (*source)(nil)

// New makes a source of the smtp family. It checks the settings, but doesn't connect.
func New(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	s := &source{auth: setup.Auth}
	problems := setup.Decode(&s.config)
	s.config.hasAuth = setup.Auth.Configured()
	if len(problems) == 0 {
		problems = s.config.check()
	}
	problems = append(problems, setup.Auth.Expect(auth.Password)...)
	if len(problems) > 0 {
		return nil, problems
	}
	s.lifetime, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// List doesn't connect, so a workflow can be checked while the mail server is down.
func (s *source) List(context.Context) (*capability.Listing, error) {
	if _, err := s.account(); err != nil {
		return nil, err
	}
	return listing, nil
}

// Validate also checks the settings that have variables.
func (s *source) Validate(context.Context) []diag.Diagnostic {
	_, problems := s.config.resolve()
	return problems
}

// Probe connects and logs in, and sends no mail.
func (s *source) Probe(ctx context.Context) error {
	account, err := s.account()
	if err != nil {
		return err
	}
	failure := s.withSession(ctx, account, func(*session) error { return nil }).Error
	if failure == nil {
		return nil
	}
	cause := diag.Problem(diag.SourceUnavailable, "", "%s", failure.Message)
	if failure.Code == diag.AuthMissing {
		cause = diag.Problem(diag.AuthMissing, "/auth", "%s", failure.Message)
	}
	return &diag.Error{Code: diag.Unavailable, Message: cause.Message, Diagnostics: []diag.Diagnostic{cause}}
}

// Call sends one message.
func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	if call.Capability != sendName {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing,
			"an smtp source has only the capability %q", sendName)
	}
	account, err := s.account()
	if err != nil {
		return capability.Failed(capability.Unsent, diag.SourceUnavailable, "%v", err)
	}
	files := upload.NewReader(ctx, call.Files)
	defer files.Close()
	m, err := buildMessage(account.from, call, files)
	if err != nil {
		return upload.Unsent(err)
	}
	result := s.withSession(ctx, account, func(session *session) error { return session.send(m) })
	if result.Error == nil {
		result.Output, _ = json.Marshal(map[string]string{"message_id": m.id}) // Strings always encode.
	}
	return result
}

// Close ends the calls in flight.
func (s *source) Close() error {
	s.stop()
	return nil
}

// account returns the expanded settings, or the first of their problems.
func (s *source) account() (*account, error) {
	account, problems := s.config.resolve()
	if len(problems) > 0 {
		return nil, errors.New(problems[0].Message)
	}
	return account, nil
}

// withSession connects, logs in, calls use and disconnects. Its result is empty unless one of those failed.
func (s *source) withSession(ctx context.Context, account *account, use func(*session) error) capability.Result {
	// It derives from the lifetime, so that no session starts after Close.
	sessionCtx, cancel := context.WithCancel(s.lifetime)
	defer cancel()
	stopWatching := context.AfterFunc(ctx, cancel)
	defer stopWatching()

	credential, err := s.auth.Resolve(ctx)
	if err != nil {
		return auth.Unsent(err)
	}
	session := &session{account: account}
	defer session.close()
	err = session.open(sessionCtx, credential)
	if err == nil {
		err = use(session)
	}
	if err != nil {
		return s.failure(session, err)
	}
	return capability.Result{}
}

package model

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/web"
)

const connectTimeout = 30 * time.Second

// api is what differs between the vendors. Nobody modifies one.
type api struct {
	defaultURL string
	chatURL    func(base *url.URL) *url.URL
	header     http.Header
	// keyHeader gets an API key. Without one, the key is a bearer token.
	keyHeader string
	canEmbed  bool
	// body returns the fields of a request, without the model and the source's options.
	body      func(r *request, options object) object
	newStream func() stream
}

var apis = map[string]*api{"openai": &openAI, "anthropic": &anthropic}

// source is one model on one server. It is safe for concurrent use.
type source struct {
	setup   family.Setup
	config  config
	api     *api
	options object
	// listing is built, and the variables of endpoint are expanded, at the first use.
	listing  func() *capability.Listing
	endpoint func() (*endpoint, []diag.Diagnostic)

	transport *web.Transport
	// An agent sends the same schemas with every turn.
	toolSchemas   cache[*boxedSchema]
	answerFormats cache[*answerFormat]

	// lifetime ends at Close, and every call with it.
	lifetime context.Context
	stop     context.CancelFunc
}

// New makes a source of the model family. It checks the settings, and reaches nothing.
func New(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	s := &source{setup: setup}
	problems := setup.Decode(&s.config)
	if len(problems) == 0 {
		problems = s.config.check()
	}
	problems = append(problems, setup.Auth.Expect(auth.HTTP)...)
	if len(problems) > 0 {
		return nil, problems
	}
	s.api = apis[s.config.API]
	s.options = object{}
	for name, value := range s.config.Options {
		s.options[name] = decodeExactly(value)
	}
	s.listing = sync.OnceValue(func() *capability.Listing { return newListing(s.api.canEmbed) })
	s.endpoint = sync.OnceValues(s.config.resolve)
	s.transport = web.NewTransport(connectTimeout)
	s.lifetime, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// List doesn't connect, so a workflow can be checked while the server is down.
func (s *source) List(context.Context) (*capability.Listing, error) {
	if _, problems := s.endpoint(); problems != nil {
		return nil, errors.New(problems[0].Message)
	}
	return s.listing(), nil
}

// Validate also checks the settings that have variables.
func (s *source) Validate(context.Context) []diag.Diagnostic {
	_, problems := s.endpoint()
	return problems
}

// Model implements family.Model. The name is empty if its variables can't be expanded.
func (s *source) Model() (api, name string) {
	if target, problems := s.endpoint(); problems == nil {
		name = target.model
	}
	return s.config.API, name
}

// Ping connects to the server of base_url. A request would have a cost.
func (s *source) Ping(ctx context.Context) (string, error) {
	target, problems := s.endpoint()
	if problems != nil {
		return "", errors.New(problems[0].Message)
	}
	checked, err := web.Ping(ctx, target.baseURL)
	if err != nil {
		return "", errors.New(settings.HideHost(err.Error(), cmp.Or(s.config.BaseURL, s.api.defaultURL)))
	}
	return checked, nil
}

// Call may send several requests, since a request to a model has no effect but its cost.
func (s *source) Call(ctx context.Context, asked capability.Call) capability.Result {
	target, problems := s.endpoint()
	if problems != nil {
		return capability.Failed(capability.Unsent, diag.SourceUnavailable, "%s", problems[0].Message)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(s.lifetime, cancel)
	defer stopWatching()

	c := &call{source: s, target: target, asked: asked}
	output, failed := c.run(ctx)
	if failed != nil {
		return c.resultOf(failed)
	}
	output["usage"] = c.spent.usageAt(s.config.Price)
	return capability.Result{Output: encode(output)}
}

// Close ends the calls in flight.
func (s *source) Close() error {
	s.stop()
	s.transport.CloseIdleConnections()
	return nil
}

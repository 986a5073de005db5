package wfcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/internal/signin"
	"github.com/wf/wf/internal/weburl"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/wfcli/internal/logins"
	"github.com/wf/wf/wfcli/internal/object"
)

func serverLoginCommand() *cli.Command {
	command := simpleCommand((*session).loginToServer, "Sign in to a server through its provider, in a browser.")
	command.Flags = browserFlags("a client that is registered with the provider (default: the server's, or a new one)")
	return command
}

// loginToServer keeps the tokens only once the server has accepted them.
func (s *session) loginToServer() error {
	address, timeout, err := s.serverForLogin()
	if err != nil {
		return s.reportSetupError(err)
	}
	secret, err := s.clientSecret()
	if err != nil {
		return s.reportSetupError(err)
	}
	listener, redirect, err := s.listenForBrowser()
	if err != nil {
		return err
	}
	defer listener.Close()
	ctx, release := untilSignal(s.cli.Context)
	defer release()

	metadata, err := signin.ReadMetadata(ctx, address)
	if err != nil {
		return err
	}
	provider, err := signin.Discover(ctx, metadata.Issuers[0])
	if err != nil {
		return err
	}
	client := signin.Client{
		ID:       cmp.Or(s.cli.String("client-id"), metadata.ClientID),
		Secret:   secret,
		Resource: metadata.Resource,
		Scopes:   metadata.Scopes,
	}
	if client.ID == "" {
		client, err = provider.Register(ctx, client, redirect)
		if err != nil {
			return fmt.Errorf("%w; name one with --client-id", err)
		}
	}
	visit, attempt := provider.Begin(client, redirect)
	s.sendToBrowser(visit)
	reply, err := awaitBrowser(ctx, listener, attempt.State, func(query string) (json.RawMessage, error) {
		token, err := provider.Finish(ctx, client, attempt, query)
		if err != nil {
			return nil, err
		}
		caller, err := callerOf(ctx, address, rpcfront.ClientOptions{Token: token.AccessToken, Timeout: timeout})
		if err != nil {
			return nil, err
		}
		return caller, logins.For(address).Save(ctx, logins.Login{Issuer: metadata.Issuers[0], Client: client, Token: token})
	})
	if err != nil {
		return err
	}
	if tokenFromEnv() != "" {
		fmt.Fprintln(os.Stderr, "$WF_TOKEN is set, and wf sends that until you unset it.")
	}
	return s.print(reply, nil)
}

// callerOf returns the name and the role that a server gives to a token.
func callerOf(ctx context.Context, address string, opts rpcfront.ClientOptions) (json.RawMessage, error) {
	client := rpcfront.NewClient(address, opts)
	defer client.Close()
	reply, err := client.Invoke(ctx, "status", nil)
	if err != nil {
		return nil, err
	}
	var status struct{ Caller json.RawMessage }
	err = json.Unmarshal(reply, &status)
	return status.Caller, err
}

func (s *session) logoutOfServer() error {
	address, _, err := s.serverForLogin()
	if err != nil {
		return s.reportSetupError(err)
	}
	login, err := logins.For(address).Delete(s.cli.Context)
	if err != nil {
		return err
	}
	if login != nil {
		if err := login.Revoke(s.cli.Context); err != nil {
			fmt.Fprintf(os.Stderr, "The tokens are deleted here, but the provider has not revoked them: %v\n", err)
		}
	}
	return s.print(object.Object{}.With("logged_out", object.Encode(login != nil)).JSON(), nil)
}

func (s *session) serverForLogin() (address string, timeout time.Duration, err error) {
	cfg, err := s.config()
	if err != nil {
		return "", 0, err
	}
	address, timeout, isRemote := s.remote(cfg)
	if !isRemote {
		return "", 0, s.usagef("name the server with --url; a local command needs no login")
	}
	if !weburl.IsSecure(address) {
		return "", 0, errors.New("a login needs an https URL, so that its tokens are not sent unencrypted")
	}
	return address, timeout, nil
}

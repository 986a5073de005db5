package sender_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/internal/sender"
)

// slackBody is from the example in Slack's "Verifying requests from Slack".
const slackBody = "token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar" +
	"&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=" +
	"&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN" +
	"&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c"

// jefeBody, with the key "Jefe", is the second test case of RFC 2202 and of RFC 4231.
const jefeBody = "what do ya want for nothing?"

func TestPublishedSignatures(t *testing.T) {
	for name, c := range map[string]struct {
		verify       any
		secret, body string
		headers      []string
		signedAt     int64
	}{
		"Slack's example": {
			verify: "slack", secret: "8f742231b10e8888abcd99yyyzzz85a5", body: slackBody, signedAt: 1531420618,
			headers: []string{
				"X-Slack-Request-Timestamp: 1531420618",
				"X-Slack-Signature: v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503",
			},
		},
		"GitHub's example": {
			verify: "github", secret: "It's a Secret to Everybody", body: "Hello, World!",
			headers: []string{"X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"},
		},
		"Svix's example": {
			verify: "standard", secret: "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", body: `{"test": 2432232314}`, signedAt: 1614265330,
			headers: []string{
				"Svix-Id: msg_p5jXN8AQM9LWM0D4loKWxJek",
				"Svix-Timestamp: 1614265330",
				"Svix-Signature: v1,b2xk v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
			},
		},
		"Shopify's scheme": {
			verify: "shopify", secret: "Jefe", body: jefeBody,
			headers: []string{"X-Shopify-Hmac-Sha256: W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="},
		},
		"SHA-1 with a prefix": {
			verify: map[string]any{"header": "x-check", "hmac": "sha1", "prefix": "sha1="}, secret: "Jefe", body: jefeBody,
			headers: []string{"X-Check: sha1=EFFCDF6AE5EB2FA2D27416D5F184DF9C259A7C79"},
		},
		"SHA-512": {
			verify: map[string]any{"header": "X-Check", "hmac": "sha512"}, secret: "Jefe", body: jefeBody,
			headers: []string{"X-Check: 164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea250554" +
				"9758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			from, err := sender.Parse(c.verify)
			if err != nil {
				t.Fatal(err)
			}
			header := sender.Header{}
			for _, line := range c.headers {
				name, text, _ := strings.Cut(line, ": ")
				header.Set(name, text)
			}
			want := func(says, secret, body string, secondsLater int64) {
				t.Helper()
				err := from.Verify(header, secret, time.Unix(c.signedAt+secondsLater, 0), []byte(body))
				if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
					t.Errorf("got %v, want %q", err, says)
				}
			}
			want("", c.secret, c.body, 300)
			want("", c.secret, c.body, -300)
			want("doesn't match", c.secret, c.body+" ", 0)
			want("doesn't match", c.secret+"BBBB", c.body, 0)
			if c.signedAt != 0 {
				want("5 minutes", c.secret, c.body, 301)
				want("5 minutes", c.secret, c.body, -301)
			}
			clear(header)
			want("isn't signed", c.secret, c.body, 0)
		})
	}
}

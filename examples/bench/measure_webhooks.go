package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/wf/wf/rpcfront"
)

const webhooksConfig = `{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": 0}, {"kind": "webhook_http", "port": 0}]}}`

const webhookSecret = "the benchmark's secret"

// webhooks compares how fast one server accepts signed deliveries with how fast it accepts run.start over /rpc.
// Neither side waits for its run. Each delivery has a key, as a real sender's does, and run.start has none.
func webhooks(b *bench) error {
	server, err := b.serveWith(map[string]string{"wf.config.json": webhooksConfig})
	if err != nil {
		return err
	}
	setUp := [][2]string{
		{"publish", `{"workflow": {"name": "echo", "input_schema": ` + numberSchema + `, "steps": [{"id": "a", "value": "${input}"}]}}`},
		{"trigger.save", `{"id": "in", "deployment": "echo.default", "webhook": true, "verify": "github", "secret": "` + webhookSecret + `"}`},
	}
	for _, call := range setUp {
		if _, err := server.call(b.ctx, call[0], call[1]); err != nil {
			return err
		}
	}
	rpc := rpcfront.NewClient(server.url, rpcfront.ClientOptions{Timeout: time.Minute})
	defer rpc.Close()
	start := func(ctx context.Context, n int) error {
		text, err := rpc.Invoke(ctx, "run.start", fmt.Appendf(nil, `{"deployment": "echo.default", "input": {"n": %d}, "wait_seconds": 0}`, n))
		return requireRunID(text, err)
	}
	client := newHTTPClient()
	defer client.CloseIdleConnections()
	url := strings.TrimSuffix(server.url, "/rpc") + hookPath
	deliver := func(ctx context.Context, n int) error { return requireRunID(deliverSigned(ctx, client, url, n)) }

	results, err := alternate(b.rounds,
		func() (outcome, error) { return b.manyCallers().apply(b.ctx, deliver) },
		func() (outcome, error) { return b.manyCallers().apply(b.ctx, start) })
	if err != nil {
		return err
	}
	b.report.ratio("webhooks accepted/s, 64 senders", "",
		sampleOf(results[0], outcome.rate), "`run.start` over `/rpc`", sampleOf(results[1], outcome.rate), atLeast(0.8))
	return nil
}

func requireRunID(reply []byte, err error) error {
	if err == nil && !bytes.Contains(reply, []byte(`"id":"run_`)) {
		return fmt.Errorf("no run was started: %.2000s", reply)
	}
	return err
}

// deliverSigned sends {"n": n} as GitHub would, and returns the reply.
func deliverSigned(ctx context.Context, client *http.Client, url string, n int) ([]byte, error) {
	body := fmt.Appendf(nil, `{"n": %d}`, n)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Hub-Signature-256", sign(body))
	request.Header.Set("X-GitHub-Delivery", fmt.Sprint(n))
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// sign returns the signature that GitHub would send with a body.
func sign(body []byte) string {
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

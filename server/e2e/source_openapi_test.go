package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestRestock(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "restock")
	useInstalledServers(t, p)
	shop := harness.Start(t, p.Command("python3", "shop_api.py", "0"))
	shop.AwaitLog("\n")
	address := regexp.MustCompile(`http://\S+`).FindString(shop.Log())
	p.Write(harness.ConfigName, strings.Replace(p.Read(harness.ConfigName), "http://127.0.0.1:9000", address, 1))

	_, reply := followReadme(t, p)
	reply("cap list").Want(t, "items/0/name", "shop.listProducts", "items/1/name", "shop.orderProduct")
	reply("publish").Want(t, "diagnostics", "[]", "run/output/orders",
		`[{"id":9007199254740993,"quantity":31,"sku":"green/100g"},{"id":9007199254740994,"quantity":17,"sku":"beans/1kg"}]`)
	reply("cap call").Want(t, "output/entities", `[{"entityType":"order","name":"order 9007199254740993","observations":["31 of green/100g"]}]`)
	reply("run start").Want(t, "output/orders", "[]")
}

func TestADroppedPostArrivesOnceAndIsInDoubt(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var posts int
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodPost {
			posts++
			panic(http.ErrAbortHandler)
		}
	}))
	defer api.Close()
	p := harness.New(t, fmt.Sprintf(`{"server": {"sources": [{"kind": "openapi", "id": "bank", "spec_path": "bank.yaml", "base_url": %q}]}}`, api.URL))
	p.Write("bank.yaml", "openapi: 3.1.0\npaths: {/payments: {get: {}, post: {requestBody: {content: {application/json: {}}}}}}")

	// Each command is a new process, so only after a GET is there a connection to reuse.
	const get = `{"id": "look", "use": "bank.get_payments"},`
	for i, c := range [][2]string{{"", `{"body": 1}`}, {get, `{"body": 1}`}, {get, `{}`}} {
		p.Write("pay.json", fmt.Sprintf(`{"name": "pay", "steps": [%s
			{"id": "pay", "use": "bank.post_payments", "input": %s, "retry": {"attempts": 3, "backoff": "1ms"}}]}`, c[0], c[1]))
		run := p.WF("publish", "pay.json", "--input", "{}").Reply(t, 0).
			Want(t, "run/status", "interrupted", "run/interrupts/0/kind", "in_doubt").At("run/id").String()
		p.WF("run", "resume", run, "--outcome", "done", "--payload", `{"status": 201, "headers": {}, "body": 9007199254740993}`).Reply(t, 0).
			Want(t, "status", "completed")
		mu.Lock()
		if posts != i+1 {
			t.Errorf("after %v, %d payments have arrived", c, posts)
		}
		mu.Unlock()
	}
}

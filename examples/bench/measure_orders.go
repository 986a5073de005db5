package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/wf/wf/rpcfront"
)

const (
	// apiCalls is the number of HTTP calls that a delivery leads to, and apiReplyBytes the least size of each reply.
	apiCalls      = 5
	apiReplyBytes = 5000
	hookPath      = "/hooks/in"
)

// ordersWorkflow posts to the API five times, each time with the number in the last reply.
func ordersWorkflow() string {
	list := make([]string, apiCalls)
	from := "input"
	for i := range list {
		list[i] = fmt.Sprintf(`{"id": "s%d", "use": "web.post", "input": {"path": "/orders", "body": {"n": "${%s.n}"}}}`, i, from)
		from = fmt.Sprintf("steps.s%d.body", i)
	}
	return fmt.Sprintf(`"steps": [%s], "output": {"n": "${%s.n}"}`, strings.Join(list, ", "), from)
}

// newOrdersAPI answers {"n": n} at once with the next number and a list of orders, as an API's JSON would have them.
func newOrdersAPI() *httptest.Server {
	const order = `{"id":%d,"status":"open","total":%d.5,"paid":false,"created_at":"2026-03-14T09:26:53Z",` +
		`"customer":{"name":"Ada Lovelace","email":"ada@example.com"},"tags":["web","gift"],` +
		`"note":"Please leave the parcel with the neighbour if nobody answers."}`
	orders := fmt.Sprintf(order, 1000, 10)
	for i := 1; len(orders) < apiReplyBytes; i++ {
		orders += "," + fmt.Sprintf(order, 1000+i, 10+i)
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var value number
		if err := json.NewDecoder(r.Body).Decode(&value); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"n":%d,"orders":[%s]}`, value.next().N, orders)
	}))
}

// hookSide is a child that takes deliveries. Its senders, like the API, are in the parent.
type hookSide struct {
	name   string
	child  *worker
	client *http.Client
}

// orders measures a whole path: a signed webhook, five HTTP calls, and the answer to the sender.
func orders(b *bench) error {
	api := newOrdersAPI()
	defer api.Close()
	sides, err := b.startHookSides(api.URL)
	if err != nil {
		return err
	}
	var rounds []func() (outcome, error)
	for _, side := range sides {
		rounds = append(rounds, func() (outcome, error) { return side.saturate(b.ctx, b.manyCallers()) })
	}
	full, err := alternate(b.rounds, rounds...)
	if err != nil {
		return err
	}
	rate := func(which int) sample { return sampleOf(full[which], outcome.rate) }

	var pacedRounds []func() (sample, error)
	for which, side := range sides {
		half := rate(which).median() / 2
		pacedRounds = append(pacedRounds, func() (sample, error) { return atFixedRate(b.ctx, half, b.round, side.deliver) })
	}
	paced, err := alternate(b.rounds, pacedRounds...)
	if err != nil {
		return err
	}
	median := func(which int) sample { return sampleOf(paced[which], sample.median) }
	p99 := func(which int) sample { return sampleOf(paced[which], sample.p99) }

	b.report.ratio("a webhook, then five HTTP calls with 5 kB replies: runs/s, 64 senders", "",
		rate(0), "the same calls and commits made directly", rate(1), atLeast(0.5))
	b.report.ratio("the same at half that load: p99", " ms", p99(0), "the median", median(0), atMost(3))
	rows := [][]string{{"Side", "Runs/s", "CPU time per run", "Median at half its load", "p99"}}
	for which, side := range sides {
		cpu := sampleOf(full[which], outcome.cpu)
		rows = append(rows, []string{
			side.name, rate(which).format(""), cpu.format(" ms"), median(which).format(" ms"), p99(which).format(" ms"),
		})
	}
	b.report.section("A webhook, then five HTTP calls. CPU time leaves out that of the senders and the API.", rows...)
	return nil
}

// startHookSides returns wf, the direct side and DBOS, in that order.
func (b *bench) startHookSides(apiURL string) ([]hookSide, error) {
	sides := []hookSide{{name: "wf"}, {name: "direct"}, {name: "DBOS"}}
	for i, kind := range []string{kindWF, kindDirect, kindDBOS} {
		child, err := b.start(spec{Kind: kind, URL: apiURL, Serve: true})
		if err != nil {
			return nil, err
		}
		sides[i].child = child
		sides[i].client = newHTTPClient()
	}
	rpc := rpcfront.NewClient(sides[0].child.greeting.URL, rpcfront.ClientOptions{Timeout: time.Minute})
	defer rpc.Close()
	if _, err := rpc.Invoke(b.ctx, "publish", fmt.Appendf(nil, `{"workflow": %s}`, document("orders"))); err != nil {
		return nil, err
	}
	const trigger = `{"id": "in", "deployment": "orders.default", "webhook": true, "verify": "github", "secret": %q, "wait_seconds": 30}`
	_, err := rpc.Invoke(b.ctx, "trigger.save", fmt.Appendf(nil, trigger, webhookSecret))
	return sides, err
}

// saturate applies a load of deliveries, and notes the child's processor time.
func (s hookSide) saturate(ctx context.Context, l load) (outcome, error) {
	cpuBefore := s.child.cpuMilliseconds()
	result, err := l.apply(ctx, s.deliver)
	result.CPUMS = s.child.cpuMilliseconds() - cpuBefore
	return result, err
}

// deliver sends a delivery, and waits for the output of its run.
func (s hookSide) deliver(ctx context.Context, n int) error {
	url := strings.TrimSuffix(s.child.greeting.URL, "/rpc") + hookPath
	answer, err := deliverSigned(ctx, s.client, url, n)
	if err != nil {
		return err
	}
	var output number
	if json.Unmarshal(answer, &output) != nil || output.N != n+apiCalls {
		return fmt.Errorf("%s answered the delivery of %d with %.2000s", s.name, n, answer)
	}
	return nil
}

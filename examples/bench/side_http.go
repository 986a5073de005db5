package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"
)

// This file has the HTTP that the direct side and DBOS need for the measure orders.

// newHTTPClient keeps a connection for each caller.
func newHTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}, Timeout: time.Minute}
}

// delivery is a webhook's request whose signature is right.
type delivery struct {
	key   string
	body  []byte
	input number
}

// serveHook makes the side take signed deliveries, and answer each with the output of run.
func (s *side) serveHook(run func(context.Context, delivery) (number, error)) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received, err := readDelivery(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		output, err := run(r.Context(), received)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(output) // The sender reports an answer that is cut short.
	}))
	s.url = server.URL
	closeSide := s.close
	s.close = func() error {
		server.Close()
		return closeSide()
	}
}

func readDelivery(r *http.Request) (delivery, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return delivery{}, err
	}
	if signature := r.Header.Get("X-Hub-Signature-256"); !hmac.Equal([]byte(signature), []byte(sign(body))) {
		return delivery{}, fmt.Errorf("the signature %q is wrong", signature)
	}
	received := delivery{key: r.Header.Get("X-GitHub-Delivery"), body: body}
	err = json.Unmarshal(body, &received.input)
	return received, err
}

// postOrder makes one call to the API, and returns the whole reply.
func postOrder(ctx context.Context, client *http.Client, apiURL string, value number) (json.RawMessage, error) {
	body := fmt.Appendf(nil, `{"n":%d}`, value.N)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, apiURL+"/orders", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the API answered %s", response.Status)
	}
	return io.ReadAll(response.Body)
}

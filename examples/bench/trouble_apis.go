package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

// pingSpec describes each of the APIs of the measure trouble.
const pingSpec = `{"openapi": "3.1.0", "info": {"title": "Ping", "version": "1"}, "paths": {"/ping": {"get": {
	"operationId": "ping",
	"responses": {"200": {"description": "Up", "content": {"application/json": {"schema": {"type": "object"}}}}}}}}}`

func answerPing(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, "{}")
}

func neverAnswer(_ http.ResponseWriter, r *http.Request) {
	<-r.Context().Done()
}

// startAPI serves until the measure ends, and returns the address.
func (b *bench) startAPI(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	b.cleanups = append(b.cleanups, func() error {
		server.Close()
		return nil
	})
	return server.URL
}

// startFlappingAPI answers for one period, refuses connections for the next, and so on until the measure ends.
func (b *bench) startFlappingAPI(period time.Duration) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address := listener.Addr().String()
	ctx, cancel := context.WithCancel(b.ctx)
	ended := make(chan error, 1)
	go func() { ended <- flap(ctx, listener, period) }()
	b.cleanups = append(b.cleanups, func() error {
		cancel()
		return <-ended
	})
	return "http://" + address, nil
}

func flap(ctx context.Context, listener net.Listener, period time.Duration) error {
	address := listener.Addr().String()
	for {
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(answerPing)}}
		server.Start()
		pause(ctx, period)
		server.Close()
		if !pause(ctx, period) {
			return nil
		}
		var err error
		listener, err = net.Listen("tcp", address)
		if err != nil {
			return fmt.Errorf("the flapping API lost its port: %w", err)
		}
	}
}

// pause reports whether the whole time has passed before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

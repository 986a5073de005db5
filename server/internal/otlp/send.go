package otlp

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"
)

const (
	// A batch is tried maxAttempts times. The pauses double from firstPause, which makes about half a minute in all.
	maxAttempts = 6
	firstPause  = time.Second
	// maxPause bounds the pause that a collector can ask for.
	maxPause = time.Minute

	maxResponseBytes = 64 << 10
	// grpcPrefixBytes is the size of what stands before a gRPC message: whether it is compressed, and its length.
	grpcPrefixBytes = 5
)

// These are the failures that OTLP's specification says to retry.
var (
	retriedHTTPStatuses = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	// They are CANCELLED, DEADLINE_EXCEEDED, ABORTED, OUT_OF_RANGE, UNAVAILABLE and DATA_LOSS.
	retriedGRPCStatuses = []string{"1", "4", "10", "11", "14", "15"}
)

// temporaryError is a failure after which a batch is sent again.
type temporaryError struct {
	error
	// retryAfter is the pause that the collector has asked for, or zero.
	retryAfter time.Duration
}

// sender makes the requests to the collector. One goroutine uses it.
type sender struct {
	*Settings
	version   string
	transport *http.Transport
	// resource adds what wf knows of the process to that of the Settings.
	resource map[string]string
	// compressor is nil until it is needed.
	compressor *gzip.Writer
}

func newSender(settings *Settings, version string) *sender {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(!settings.isGRPC)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(settings.isGRPC)
	host, _ := os.Hostname() // An empty attribute is left out.
	resource := map[string]string{"service.version": version, "service.instance.id": rand.Text(), "host.name": host}
	maps.Copy(resource, settings.resource)
	return &sender{
		Settings: settings,
		version:  version,
		resource: resource,
		transport: &http.Transport{
			Proxy:           http.ProxyFromEnvironment,
			Protocols:       protocols,
			TLSClientConfig: settings.tls,
			IdleConnTimeout: 30 * time.Second,
		},
	}
}

// sendWithRetries sends encoded spans, and counts those that the collector has rejected. Once closing is closed,
// it tries only once more, at once.
func (s *sender) sendWithRetries(ctx context.Context, spans []byte, closing <-chan struct{}) (rejected uint64, err error) {
	body := s.body(spans)
	pause := firstPause
	for attempt := 1; ; attempt++ {
		rejected, err = s.post(ctx, body)
		temporary, isTemporary := errors.AsType[*temporaryError](err)
		if !isTemporary || attempt == maxAttempts {
			return rejected, err
		}
		jitter := mathrand.N(pause / 4)
		select {
		case <-time.After(max(pause+jitter, temporary.retryAfter)):
			pause *= 2
		case <-closing:
			return s.post(ctx, body)
		}
	}
}

// body returns new memory each time, since net/http may still read a body after its request has failed.
func (s *sender) body(spans []byte) []byte {
	const usualOverhead = 1 << 10
	m := message{data: make([]byte, grpcPrefixBytes, len(spans)+usualOverhead)}
	m.request(s.resource, s.version, spans)
	framed := m.data
	if s.usesGzip {
		framed = s.compress(framed)
	}
	if !s.isGRPC {
		return framed[grpcPrefixBytes:]
	}
	binary.BigEndian.PutUint32(framed[1:], uint32(len(framed)-grpcPrefixBytes))
	return framed
}

// compress takes a message behind gRPC's prefix, and returns one. Writing to memory has no error.
func (s *sender) compress(framed []byte) []byte {
	compressed := bytes.NewBuffer([]byte{1, 0, 0, 0, 0})
	if s.compressor == nil {
		s.compressor, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed)
	}
	s.compressor.Reset(compressed)
	_, _ = s.compressor.Write(framed[grpcPrefixBytes:])
	_ = s.compressor.Close()
	return compressed.Bytes()
}

// post makes one request. It follows no redirect, so the headers go to one address only.
func (s *sender) post(ctx context.Context, body []byte) (rejected uint64, err error) {
	if s.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.timeout)
		defer cancel()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url.String(), bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	s.setHeaders(request)
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return 0, &temporaryError{error: err}
	}
	defer response.Body.Close()
	// The status decides, so a reply that is cut short counts as one that says nothing more.
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if response.StatusCode/100 != 2 {
		return 0, httpFailure(response)
	}
	if !s.isGRPC {
		return rejectedSpans(reply), nil
	}
	return rejectedSpans(reply[min(len(reply), grpcPrefixBytes):]), grpcFailure(response)
}

func (s *sender) setHeaders(request *http.Request) {
	header := request.Header
	header.Set("User-Agent", "wf/"+s.version)
	if user := s.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	maps.Copy(header, s.header)
	encodingKey := "Content-Encoding"
	header.Set("Content-Type", "application/x-protobuf")
	if s.isGRPC {
		encodingKey = "Grpc-Encoding"
		header.Set("Content-Type", "application/grpc")
		header.Set("Te", "trailers")
	}
	if s.usesGzip {
		header.Set(encodingKey, "gzip")
	}
}

func httpFailure(response *http.Response) error {
	err := fmt.Errorf("the collector answered %s", response.Status)
	if !slices.Contains(retriedHTTPStatuses, response.StatusCode) {
		return err
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31) // A date leaves the usual pause.
	return &temporaryError{error: err, retryAfter: min(time.Duration(seconds)*time.Second, maxPause)}
}

// grpcFailure returns nil for a success. A reply without a body has its status among the headers.
func grpcFailure(response *http.Response) error {
	field := func(name string) string { return cmp.Or(response.Trailer.Get(name), response.Header.Get(name)) }
	status := field("Grpc-Status")
	if status == "0" {
		return nil
	}
	err := fmt.Errorf("the collector answered with the gRPC status %q: %.200s", status, field("Grpc-Message"))
	if slices.Contains(retriedGRPCStatuses, status) {
		return &temporaryError{error: err}
	}
	return err
}

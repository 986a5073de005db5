package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	defaultTimeout = 10 * time.Second
	// defaultDelay is shorter than OpenTelemetry's five seconds, so that a crash loses less.
	defaultDelay = time.Second

	grpcMethod = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
)

// Settings is what the OTEL_* variables say.
type Settings struct {
	url      *url.URL
	isGRPC   bool
	usesGzip bool
	header   http.Header
	tls      *tls.Config
	// timeout bounds one request, and delay is how long a span waits for others to share one.
	timeout time.Duration
	delay   time.Duration
	// resource has the attributes that describe this process.
	resource map[string]string
	sampler  sampler
}

// ReadSettings returns nil if the variables name no endpoint, or turn tracing off.
// Its error names each variable that is not valid, and quotes none that may hold a secret.
func ReadSettings(getenv func(string) string) (*Settings, error) {
	env := &environment{getenv: getenv}
	_, endpoint := env.exporterOption("ENDPOINT")
	exporters := cmp.Or(env.keyword("OTEL_TRACES_EXPORTER"), "otlp")
	if endpoint == "" || env.keyword("OTEL_SDK_DISABLED") == "true" || !strings.Contains(exporters, "otlp") {
		return nil, nil
	}
	s := &Settings{
		isGRPC:   env.choice("PROTOCOL", "http/protobuf", "grpc") == "grpc",
		usesGzip: env.choice("COMPRESSION", "none", "gzip") == "gzip",
		header:   env.header(),
		tls:      &tls.Config{RootCAs: env.authorities(), Certificates: env.clientCertificates()},
		timeout:  env.milliseconds(env.exporterVariable("TIMEOUT"), defaultTimeout),
		delay:    env.milliseconds("OTEL_BSP_SCHEDULE_DELAY", defaultDelay),
		resource: env.pairs("OTEL_RESOURCE_ATTRIBUTES"),
		sampler:  env.sampler(),
	}
	s.url = env.url(s.isGRPC)
	s.resource["service.name"] = cmp.Or(env.get("OTEL_SERVICE_NAME"), s.resource["service.name"], "wf")
	if env.problems != nil {
		return nil, errors.New(strings.Join(env.problems, "; "))
	}
	return s, nil
}

// environment reads variables, and gathers what is wrong with them.
type environment struct {
	getenv   func(string) string
	problems []string
}

func (e *environment) refuse(name, format string, args ...any) {
	e.problems = append(e.problems, name+" "+fmt.Sprintf(format, args...))
}

func (e *environment) get(name string) string { return strings.TrimSpace(e.getenv(name)) }

// keyword reads a variable whose case doesn't matter.
func (e *environment) keyword(name string) string { return strings.ToLower(e.get(name)) }

// exporterVariable returns the variable that decides an option: the one for traces if that is set, and else the general one.
func (e *environment) exporterVariable(option string) string {
	if name := "OTEL_EXPORTER_OTLP_TRACES_" + option; e.get(name) != "" {
		return name
	}
	return "OTEL_EXPORTER_OTLP_" + option
}

func (e *environment) exporterOption(option string) (name, value string) {
	name = e.exporterVariable(option)
	return name, e.get(name)
}

// choice reads an option that has one of two values.
func (e *environment) choice(option, usual, other string) string {
	name := e.exporterVariable(option)
	value := cmp.Or(e.keyword(name), usual)
	if value != usual && value != other {
		e.refuse(name, "is %q, and must be %s or %s", value, usual, other)
	}
	return value
}

func (e *environment) milliseconds(name string, usual time.Duration) time.Duration {
	text := e.get(name)
	if text == "" {
		return usual
	}
	count, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		e.refuse(name, "is %q, and must be a whole number of milliseconds", text)
	}
	return time.Duration(count) * time.Millisecond
}

// url returns where requests go.
func (e *environment) url(isGRPC bool) *url.URL {
	name, endpoint := e.exporterOption("ENDPOINT")
	if isGRPC && !strings.Contains(endpoint, "://") {
		scheme := "https://"
		if e.keyword(e.exporterVariable("INSECURE")) == "true" {
			scheme = "http://"
		}
		endpoint = scheme + endpoint
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		e.refuse(name, "must be a URL such as http://localhost:4318")
		return nil
	}
	switch {
	case isGRPC:
		address.Path = grpcMethod
	case name == "OTEL_EXPORTER_OTLP_ENDPOINT": // The variable for traces has the whole URL.
		address = address.JoinPath("v1/traces")
	}
	return address
}

// pairs reads a list such as "a=1,b=two%20words".
func (e *environment) pairs(name string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(e.get(name), ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, encoded, hasValue := strings.Cut(pair, "=")
		key = strings.TrimSpace(key)
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !hasValue || key == "" || err != nil {
			e.refuse(name, "must be a list such as a=1,b=2, with %%2C for a comma and %%25 for a percent sign")
			break
		}
		pairs[key] = value
	}
	return pairs
}

func (e *environment) header() http.Header {
	name := e.exporterVariable("HEADERS")
	header := http.Header{}
	for key, value := range e.pairs(name) {
		if !httpguts.ValidHeaderFieldName(key) || !httpguts.ValidHeaderFieldValue(value) {
			e.refuse(name, "has a name or a value that an HTTP header can't have")
			break
		}
		header.Set(key, value)
	}
	return header
}

// authorities returns nil for those of the system.
func (e *environment) authorities() *x509.CertPool {
	name, path := e.exporterOption("CERTIFICATE")
	if path == "" {
		return nil
	}
	pool := x509.NewCertPool()
	pem, err := os.ReadFile(path)
	if err != nil {
		e.refuse(name, "names a file that can't be read: %v", err)
	} else if !pool.AppendCertsFromPEM(pem) {
		e.refuse(name, "names a file that has no PEM certificate: %s", path)
	}
	return pool
}

func (e *environment) clientCertificates() []tls.Certificate {
	certificateName, certificate := e.exporterOption("CLIENT_CERTIFICATE")
	keyName, key := e.exporterOption("CLIENT_KEY")
	if certificate == "" && key == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		e.refuse(certificateName, "and %s must name a PEM certificate and its key: %v", keyName, err)
	}
	return []tls.Certificate{pair}
}

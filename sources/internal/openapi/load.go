package openapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
)

const (
	// maxSpecBytes limits the spec, and each file that it refers to.
	maxSpecBytes = 64 << 20
	// fetchTimeout limits the download of a spec_url, with its redirects and its second try.
	fetchTimeout = 30 * time.Second
)

var errSpecTooLarge = fmt.Errorf("it has more than %d MiB", maxSpecBytes>>20)

// load reads and imports the spec. It changes nothing in the source.
func (s *source) load(ctx context.Context) (*api, error) {
	resolved, err := s.config.resolve(s.setup.Dir)
	if err != nil {
		return nil, err
	}
	resolved.hasAuth = s.setup.Auth.Configured()
	doc, err := s.readSpec(ctx, resolved)
	if err != nil {
		return nil, err
	}
	var overlayWarnings []diag.Diagnostic
	if resolved.overlayPath != "" {
		doc, overlayWarnings, err = doc.withOverlay(resolved.overlayPath)
		if err != nil {
			return nil, settings.Errorf("/overlay", "the overlay can't be applied: %s", s.setup.Auth.Hide(err.Error()))
		}
	}
	a, err := importAPI(doc, resolved)
	if err != nil {
		return nil, err
	}
	a.digest = doc.digest()
	a.listing.Diagnostics = append(overlayWarnings, a.listing.Diagnostics...)
	s.hideSecretsIn(a.listing.Diagnostics)
	return a, nil
}

func (s *source) hideSecretsIn(warnings []diag.Diagnostic) {
	for i, warning := range warnings {
		warnings[i].Message = s.setup.Auth.Hide(warning.Message)
	}
}

// readSpec reads the spec from spec_url or spec_path. Its error names that setting.
func (s *source) readSpec(ctx context.Context, resolved *resolvedConfig) (*document, error) {
	var key string
	var doc *document
	var err error
	if resolved.specURL != nil {
		key = "spec_url"
		doc, err = s.fetchSpec(ctx, resolved)
	} else {
		key = "spec_path"
		doc, err = s.readSpecFile(resolved.specPath)
	}
	if err != nil {
		return nil, settings.Errorf("/"+key, "the spec can't be read: %s", s.setup.Auth.Hide(s.config.hideHost(err)))
	}
	return doc, nil
}

// readSpecFile lets a $ref reach the files under the spec's folder and the config's, and no others.
func (s *source) readSpecFile(specPath string) (*document, error) {
	data, err := readFile(specPath)
	if err != nil {
		return nil, err
	}
	specDir := filepath.Dir(specPath)
	readReferenced := func(name string) ([]byte, error) {
		path := filepath.Join(specDir, name)
		if !isWithin(specDir, path) && !isWithin(s.setup.Dir, path) {
			return nil, errors.New("it is outside the folders of the spec and of the config")
		}
		return readFile(path)
	}
	return parseDocument(filepath.ToSlash(specPath), data, readReferenced)
}

func isWithin(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// readFile reads only a regular file, because a pipe or a device may never end.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	if info.Size() > maxSpecBytes {
		return nil, errSpecTooLarge
	}
	return os.ReadFile(path)
}

// fetchSpec downloads spec_url. It sends the source's credential only if the server asks for
// one, and only to the origin of base_url.
func (s *source) fetchSpec(ctx context.Context, resolved *resolvedConfig) (*document, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	data, err := s.download(ctx, resolved.specURL, secrets{})
	isAPIOrigin := resolved.baseURL != nil && sameOrigin(resolved.baseURL, resolved.specURL)
	if asksForCredential(err) && isAPIOrigin {
		data, err = s.downloadWithCredential(ctx, resolved)
	}
	if err != nil {
		return nil, err
	}
	return parseDocument("spec_url", data, nil)
}

func (s *source) downloadWithCredential(ctx context.Context, resolved *resolvedConfig) ([]byte, error) {
	credential, err := s.setup.Auth.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	// The spec's security schemes are not known yet, so a token goes as a bearer token.
	own, err := security{}.secrets(resolved.headers, credential)
	if err != nil {
		return nil, err
	}
	return s.download(ctx, resolved.specURL, own)
}

// download returns the body at specURL. A status other than 200 gives a *statusError.
func (s *source) download(ctx context.Context, specURL *url.URL, own secrets) ([]byte, error) {
	header := http.Header{
		"User-Agent": {userAgent},
		"Accept":     {"application/json, application/yaml, */*;q=0.5"},
	}
	x := &exchange{
		request: request{method: http.MethodGet, url: specURL, header: header},
		secrets: own,
	}
	resp, err := x.do(ctx, s.http)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := readUpTo(resp.Body, maxSpecBytes)
	switch {
	case resp.StatusCode != http.StatusOK:
		return nil, &statusError{code: resp.StatusCode, status: resp.Status}
	case errors.Is(err, errOverLimit):
		return nil, errSpecTooLarge
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")):
		return nil, errors.New("its address gives a web page; it must be that of the JSON or YAML document")
	case err != nil:
		return nil, err
	}
	return data, nil
}

// statusError says that the server of spec_url answered with a status other than 200.
type statusError struct {
	code   int
	status string
}

func (e *statusError) Error() string { return "its server answered HTTP " + e.status }

func asksForCredential(err error) bool {
	answer, ok := errors.AsType[*statusError](err)
	return ok && (answer.code == http.StatusUnauthorized || answer.code == http.StatusForbidden)
}

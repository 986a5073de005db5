package openapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/wf/wf/sources/internal/auth"
)

const (
	maxSpecBytes = 64 << 20
	fetchTimeout = 30 * time.Second
)

var errSpecTooLarge = fmt.Errorf("it has more than %d MiB", maxSpecBytes>>20)

func (s *source) load(ctx context.Context) (*api, error) {
	t, err := s.resolve(s.Dir)
	if err != nil {
		return nil, err
	}
	key, open := "spec_path", s.openFile
	if t.specURL != nil {
		key, open = "spec_url", s.fetch
	}
	d, err := open(ctx, &t)
	if err != nil {
		return nil, mistake(key, "the spec can't be read: %s", s.Auth.Hide(s.hideHost(err)))
	}
	a, err := importAPI(d, t)
	if err != nil {
		return nil, err
	}
	for i, warning := range a.listing.Diagnostics {
		a.listing.Diagnostics[i].Message = s.Auth.Hide(warning.Message)
	}
	return a, nil
}

// openFile lets a $ref reach the files of the spec's folder and of the config's, and no others.
func (s *source) openFile(_ context.Context, t *target) (*document, error) {
	data, err := readFile(t.specPath)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(t.specPath)
	return parseDocument(filepath.ToSlash(t.specPath), data, func(name string) ([]byte, error) {
		path := filepath.Join(dir, name)
		if !within(dir, path) && !within(s.Dir, path) {
			return nil, errors.New("it is outside the folders of the spec and of the config")
		}
		return readFile(path)
	})
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

func readFile(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxSpecBytes:
		return nil, errSpecTooLarge
	}
	return os.ReadFile(path)
}

// fetch shows the source's credential only to the origin of base_url, and only once it is asked for.
func (s *source) fetch(ctx context.Context, t *target) (*document, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	data, status, err := s.get(ctx, t, secrets{})
	if (status == http.StatusUnauthorized || status == http.StatusForbidden) && t.base != nil && sameOrigin(t.base, t.specURL) {
		var credential *auth.Credential
		if credential, err = s.Auth.Resolve(ctx); err == nil {
			placed, _ := own(t.headers, security{}, credential) // Without schemes, every credential has a place.
			data, _, err = s.get(ctx, t, placed)
		}
	}
	if err != nil {
		return nil, err
	}
	return parseDocument("spec_url", data, nil)
}

func (s *source) get(ctx context.Context, t *target, own secrets) (data []byte, status int, err error) {
	header := http.Header{"User-Agent": {"wf"}, "Accept": {"application/json, application/yaml, */*;q=0.5"}}
	x := &exchange{request: request{method: http.MethodGet, url: t.specURL, header: header}, own: own}
	resp, err := x.do(ctx, s.client)
	if err != nil {
		return nil, 0, err
	}
	defer resp.Body.Close()
	data, over, err := readUpTo(resp.Body, maxSpecBytes)
	switch {
	case resp.StatusCode != http.StatusOK:
		err = fmt.Errorf("its server answered HTTP %s", resp.Status)
	case over:
		err = errSpecTooLarge
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")):
		err = errors.New("its address gives a web page; it must be that of the JSON or YAML document")
	}
	return data, resp.StatusCode, err
}

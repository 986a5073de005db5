package rpcfront

import (
	"context"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// maxFileReplyBytes bounds what is read of an answer that is not a file's content.
const maxFileReplyBytes = 64 << 10

// FilesPath returns the path of files beside a JSON-RPC endpoint: "/files" for "/rpc", and "/api/files" for "/api/rpc".
func FilesPath(rpcPath string) string {
	return path.Join("/", rpcPath, "../files")
}

// PutFile stores size bytes on the server, or all of content if size is -1. An empty contentType
// leaves the type to the server. The client's timeout bounds only the wait for a connection.
func (c *Client) PutFile(ctx context.Context, name, contentType string, content io.Reader, size int64) (capability.File, error) {
	request, err := c.newRequest(ctx, http.MethodPost, io.NopCloser(content))
	if err != nil {
		return capability.File{}, err
	}
	request.URL.Path = FilesPath(request.URL.Path)
	request.URL.RawQuery = url.Values{"name": {name}}.Encode()
	request.ContentLength = size
	request.Header.Set("Expect", "100-continue")
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.send(request)
	if err != nil {
		return capability.File{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		return capability.File{}, fileError(response)
	}
	var file capability.File
	if err := json.NewDecoder(io.LimitReader(response.Body, maxFileReplyBytes)).Decode(&file); err != nil {
		return capability.File{}, unanswered(request.URL, err)
	}
	return file, nil
}

// OpenFile returns a stored file and its content, which the caller closes. A download
// that breaks off ends in an error. The client's timeout bounds only the wait for a connection.
func (c *Client) OpenFile(ctx context.Context, id string) (capability.File, io.ReadCloser, error) {
	if id == "" || strings.ContainsAny(id, "/.") { // It would name another route.
		return capability.File{}, nil, diag.Errorf(diag.NotFound, "there is no file %.100q", id)
	}
	request, err := c.newRequest(ctx, http.MethodGet, nil)
	if err != nil {
		return capability.File{}, nil, err
	}
	request.URL.Path = FilesPath(request.URL.Path) + "/" + id
	request.Header.Set("Accept-Encoding", "identity") // A proxy that compresses would drop the length.
	response, err := c.send(request)
	if err != nil {
		return capability.File{}, nil, err
	}
	disposition, params, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	if response.StatusCode != http.StatusOK || disposition != "attachment" {
		defer response.Body.Close()
		return capability.File{}, nil, fileError(response)
	}
	file := capability.File{
		Kind:        "file",
		ID:          id,
		Name:        params["filename"],
		ContentType: response.Header.Get("Wf-Content-Type"),
		Size:        response.ContentLength,
		SHA256:      strings.Trim(response.Header.Get("ETag"), `"`),
	}
	return file, response.Body, nil
}

// fileError returns the error in a refusal of /files.
func fileError(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxFileReplyBytes)) // The status is enough for an error.
	var refusal struct{ Error *diag.Error }
	if json.Unmarshal(body, &refusal) == nil && refusal.Error != nil && refusal.Error.Code != "" {
		return refusal.Error
	}
	return httpError(response, body, "a file")
}

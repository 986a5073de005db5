package mcpfront

import (
	"bytes"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const filesURI = "wf://files/"

// maxResourceBytes bounds a file that is read as a resource. MCP has no streams,
// so the reply is held in memory several times over, and clients drop a large message.
const maxResourceBytes = 8 << 20

// addFiles offers the stored files as resources. They are not listed, since knowing an id is what gives access.
func (f *Front) addFiles(server *mcp.Server) {
	if f.opts.OpenFile == nil {
		return
	}
	server.AddResourceTemplate(&mcp.ResourceTemplate{
		URITemplate: filesURI + "{id}",
		Name:        "file",
		Description: `The content of a file value, {"kind": "file", "id": …}, up to 8 MiB.`,
	}, f.readFile)
}

func (f *Front) readFile(ctx context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := request.Params.URI
	contents, err := f.fileContents(ctx, strings.TrimPrefix(uri, filesURI))
	if err == nil {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, nil
	}
	cause := diag.AsError(err)
	switch cause.Code {
	case diag.NotFound:
		return nil, mcp.ResourceNotFoundError(uri)
	case diag.TooLarge, diag.Forbidden:
		return nil, protocolError(jsonrpc.CodeInvalidParams, cause)
	}
	return nil, protocolError(jsonrpc.CodeInternalError, cause)
}

// fileContents gives a file as text if it is UTF-8, and otherwise as a blob.
func (f *Front) fileContents(ctx context.Context, id string) (*mcp.ResourceContents, error) {
	if role := core.PrincipalOf(ctx).Role; role < core.Viewer {
		return nil, diag.Errorf(diag.Forbidden, "reading a file needs the role %s, and the caller's is %s", core.Viewer, role)
	}
	file, content, err := f.opts.OpenFile(ctx, id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(content, maxResourceBytes+1))
	if err != nil {
		return nil, diag.Errorf(diag.Unavailable, "the file can't be read: %v", err)
	}
	if len(data) > maxResourceBytes {
		return nil, diag.Errorf(diag.TooLarge,
			"the file has %d bytes, and a resource at most %d; download it with: wf file get %s PATH", file.Size, maxResourceBytes, id)
	}
	// The SDK leaves out an empty text, and a resource must have a text or a blob.
	isText := len(data) > 0 && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
	if isText {
		return &mcp.ResourceContents{MIMEType: file.ContentType, Text: string(data)}, nil
	}
	return &mcp.ResourceContents{MIMEType: file.ContentType, Blob: data}, nil
}

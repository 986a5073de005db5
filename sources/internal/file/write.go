package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/builtin"
	"github.com/wf/wf/sources/internal/upload"
)

type writeInput struct {
	Name        string    `json:"name"`
	ContentType string    `json:"content_type"`
	Text        *string   `json:"text"`
	Base64      *string   `json:"base64"`
	Block       *mcpBlock `json:"block"`
}

// mcpBlock is an item in the content of an MCP tool's result.
type mcpBlock struct {
	Type     string `json:"type"`
	MIMEType string `json:"mimeType"`
	// Data is the content of an image or of audio, in base64.
	Data     *string `json:"data"`
	Resource struct {
		MIMEType string  `json:"mimeType"`
		Text     *string `json:"text"`
		Blob     *string `json:"blob"`
	} `json:"resource"`
}

func write() builtin.Function {
	return builtin.Function{
		Name:        "write",
		Description: "Make a file from text, from base64, or from an MCP tool's image or blob.",
		Input: `{"type":"object","required":["name"],"additionalProperties":false,"properties":{
			"name":{"type":"string","minLength":1,"description":"Such as report.txt."},
			"text":{"type":"string","description":"The content, which is saved as UTF-8. Give one of text, base64 and block."},
			"base64":{"type":"string"},
			"block":{"type":"object","description":"An image, audio or a resource from the content of an MCP tool's output."},
			"content_type":{"type":"string","description":"By default the block's, or else that of the name's extension."}}}`,
		Output: fileSchema,
		Run:    builtin.WithFiles(writeFile),
	}
}

func writeFile(ctx context.Context, files capability.Files, in writeInput) (any, error) {
	data, ownType, err := in.content()
	if err != nil {
		return nil, err
	}
	return files.Put(ctx, in.Name, cmp.Or(in.ContentType, ownType, upload.TypeByName(in.Name)), bytes.NewReader(data))
}

// content returns the file's bytes, and their media type if they come with one.
func (in writeInput) content() (data []byte, contentType string, err error) {
	switch {
	case in.Text != nil && in.Base64 == nil && in.Block == nil:
		return []byte(*in.Text), "", nil
	case in.Base64 != nil && in.Text == nil && in.Block == nil:
		data, err = upload.DecodeBase64(*in.Base64)
		return data, "", err
	case in.Block != nil && in.Text == nil && in.Base64 == nil:
		return in.Block.content()
	}
	return nil, "", errors.New(`give the content in exactly one of "text", "base64" and "block"`)
}

func (b *mcpBlock) content() (data []byte, contentType string, err error) {
	contentType = cmp.Or(b.MIMEType, b.Resource.MIMEType)
	if encoded := cmp.Or(b.Data, b.Resource.Blob); encoded != nil {
		data, err = upload.DecodeBase64(*encoded)
		return data, contentType, err
	}
	if b.Resource.Text != nil {
		return []byte(*b.Resource.Text), contentType, nil
	}
	return nil, "", fmt.Errorf(`the block has the type %.40q and no content; it must be an image, audio or an embedded resource`, b.Type)
}

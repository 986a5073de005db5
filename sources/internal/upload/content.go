package upload

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/textproto"
)

// Content is bytes of a known length, which need not be in memory.
type Content struct {
	Size int64
	// Open returns a new reader at the start, so that a request can be sent again.
	Open func() io.Reader
}

// Bytes returns data as Content. Nobody may modify data afterwards.
func Bytes(data []byte) Content {
	return Content{Size: int64(len(data)), Open: func() io.Reader { return bytes.NewReader(data) }}
}

// Join returns the pieces one after another.
func Join(pieces ...Content) Content {
	var size int64
	for _, piece := range pieces {
		size += piece.Size
	}
	open := func() io.Reader {
		readers := make([]io.Reader, len(pieces))
		for i, piece := range pieces {
			readers[i] = piece.Open()
		}
		return io.MultiReader(readers...)
	}
	return Content{Size: size, Open: open}
}

// Part is one part of a MIME multipart body.
type Part struct {
	Header  textproto.MIMEHeader
	Content Content
}

// Multipart returns a body of the parts, and its boundary. It reads none of their content.
func Multipart(parts []Part) (body Content, boundary string) {
	// The writer makes only what stands between the contents. A Buffer takes every write.
	var between bytes.Buffer
	writer := multipart.NewWriter(&between)
	var pieces []Content
	for _, part := range parts {
		_, _ = writer.CreatePart(part.Header)
		pieces = append(pieces, Bytes(bytes.Clone(between.Bytes())), part.Content)
		between.Reset()
	}
	_ = writer.Close()
	pieces = append(pieces, Bytes(between.Bytes()))
	return Join(pieces...), writer.Boundary()
}

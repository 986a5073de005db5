// Package smallfile reads the files that people write by hand, such as a config or a project file.
package smallfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

const maxBytes = 16 << 20

// Read is os.ReadFile, but it refuses more than 16 MiB without reading the rest. Its error is a *fs.PathError.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if len(data) > maxBytes {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("it exceeds 16 MiB")}
	}
	return data, err
}

package wfcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
)

// fileStore has the stored files of a target. *rpcfront.Client is the one of a server.
type fileStore interface {
	PutFile(ctx context.Context, name, contentType string, content io.Reader, size int64) (capability.File, error)
	OpenFile(ctx context.Context, id string) (capability.File, io.ReadCloser, error)
}

// localFiles is the fileStore of this process.
type localFiles struct{ files capability.Files }

func (l localFiles) PutFile(ctx context.Context, name, contentType string, content io.Reader, _ int64) (capability.File, error) {
	return l.files.Put(ctx, name, contentType, content)
}

func (l localFiles) OpenFile(ctx context.Context, id string) (capability.File, io.ReadCloser, error) {
	return l.files.Open(ctx, id)
}

func mountFileCommands(root *cli.Command) {
	mount(root, "file.put", &cli.Command{
		Usage:       "Store a file, and print the value that stands for it in an input.",
		ArgsUsage:   "PATH",
		Description: "PATH: The file; - is standard input",
		Flags: []cli.Flag{
			newValueFlag("name", "NAME", "The file's name (default: the last part of PATH)"),
			newValueFlag("content-type", "TYPE", "Its media type (default: by the name's extension)"),
		},
		Action: action((*session).putFile),
	})
	mount(root, "file.get", &cli.Command{
		Usage:       "Download a stored file.",
		ArgsUsage:   "ID [PATH]",
		Description: "PATH: The file to write (default: standard output)",
		Action:      action((*session).getFile),
	})
}

// upload is a file of the user's that is open to be sent.
type upload struct {
	content     *os.File
	name        string
	contentType string
	// size is -1 if it is not known, as for a pipe.
	size int64
}

// openUpload opens standard input if the path is "-". The caller closes the content.
func (s *session) openUpload(path string) (upload, error) {
	if path == "-" {
		return upload{content: os.Stdin, name: stdinName, size: -1}, s.claimStdin()
	}
	info, err := os.Stat(path)
	if err != nil {
		return upload{}, unreadable(err)
	}
	if info.IsDir() {
		return upload{}, diag.Errorf(diag.InvalidParams, "%s is a folder, not a file", path)
	}
	content, err := os.Open(path)
	if err != nil {
		return upload{}, unreadable(err)
	}
	opened := upload{content: content, name: filepath.Base(path), size: -1}
	if info.Mode().IsRegular() {
		opened.size = info.Size()
	}
	return opened, nil
}

// put stores an upload, and returns the file's value. It gives up when stopped ends.
func (t *target) put(stopped context.Context, u upload) (json.RawMessage, error) {
	unregister := context.AfterFunc(stopped, func() { _ = u.content.Close() }) // The next read then fails.
	defer unregister()
	file, err := t.files.PutFile(t.ctx, u.name, u.contentType, u.content, u.size)
	if err != nil {
		return nil, cmp.Or(stopped.Err(), err)
	}
	return object.Encode(file), nil
}

func (s *session) putFile() error {
	if s.cli.NArg() == 0 {
		return s.usagef("'%s' needs PATH", s.cli.Command.HelpName)
	}
	if err := s.refuseArguments(s.cli.Args().Tail()); err != nil {
		return err
	}
	u, err := s.openUpload(s.cli.Args().First())
	if err != nil {
		return s.reportSetupError(err)
	}
	defer u.content.Close()
	u.name = cmp.Or(s.cli.String("name"), u.name)
	u.contentType = s.cli.String("content-type")
	return s.withTarget(nil, func(stopped context.Context, t *target) (json.RawMessage, error) {
		return t.put(stopped, u)
	})
}

// getFile writes only where the user says. The stored name was chosen by someone else, so it is never a path.
func (s *session) getFile() error {
	arguments := s.cli.Args().Slice()
	if len(arguments) == 0 {
		return s.usagef("'%s' needs ID", s.cli.Command.HelpName)
	}
	if len(arguments) > 2 {
		return s.refuseArguments(arguments[2:])
	}
	id := arguments[0]
	path := s.cli.Args().Get(1)
	if path == "" && isTerminal(os.Stdout) {
		return s.usagef("give the PATH to write to, or - to print the file on the terminal")
	}
	if path == "" || path == "-" {
		return s.printFile(id)
	}
	return s.withTarget(nil, func(stopped context.Context, t *target) (json.RawMessage, error) {
		return t.download(stopped, id, func(content io.Reader) error { return saveAs(path, content) })
	})
}

// printFile writes a file's bytes to standard output, and nothing else, not even an error's JSON.
func (s *session) printFile(id string) error {
	s.text = true
	t, err := s.open(server.Options{})
	if err != nil {
		return err
	}
	result := t.use(func(stopped context.Context) (json.RawMessage, error) {
		return t.download(stopped, id, func(content io.Reader) error {
			_, err := io.Copy(os.Stdout, content)
			return err
		})
	})
	if result.err != nil {
		return s.reportCallError(result)
	}
	return result.closeErr
}

// download passes a file's content to write, and returns the file's value. It gives up when stopped ends.
func (t *target) download(stopped context.Context, id string, write func(io.Reader) error) (json.RawMessage, error) {
	file, content, err := t.files.OpenFile(t.ctx, id)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	unregister := context.AfterFunc(stopped, func() { _ = content.Close() }) // The next read then fails.
	defer unregister()
	err = write(content)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, diag.Errorf(diag.Unavailable, "the download was cut off before its %d bytes had come", file.Size)
	}
	if err != nil {
		return nil, cmp.Or(stopped.Err(), err)
	}
	return object.Encode(file), nil
}

// saveAs leaves no part of a file behind, which could be taken for the whole.
func saveAs(path string, content io.Reader) error {
	out, err := os.Create(path)
	if err != nil {
		return unreadable(err)
	}
	_, err = io.Copy(out, content)
	err = errors.Join(err, out.Close())
	if err == nil {
		return nil
	}
	if info, statErr := os.Lstat(path); statErr == nil && info.Mode().IsRegular() {
		_ = os.Remove(path) // The error below says that the download failed.
	}
	return fmt.Errorf("%s was not saved: %w", path, err)
}

package table

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/wf/wf/core/diag"
)

const (
	// textBlockBytes is how much of the shared texts is in memory at most.
	textBlockBytes = 1 << 20
	// maxSharedTexts bounds the index, which takes 8 bytes of memory for each text.
	maxSharedTexts = 16 << 20
)

// sharedTexts is the list of a workbook's distinct texts, to which cells refer by number. It can be
// as large as the table, so all but its end is in a temporary file.
type sharedTexts struct {
	// ends has the offset at which each text ends.
	ends []int64
	// file has the first fileSize bytes, and tail the rest. A text is wholly in one of them.
	file     *os.File
	fileSize int64
	tail     []byte
}

func (w *workbook) readSharedTexts() error {
	name := targetOf(w.links, "sharedStrings")
	if name == "" {
		return nil
	}
	part, err := w.openPart(name)
	if err != nil {
		return err
	}
	for {
		_, err := part.find("si")
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		text, err := part.richText()
		if err != nil {
			return err
		}
		if err := w.texts.add(text); err != nil {
			return err
		}
	}
}

func (s *sharedTexts) add(text string) error {
	if len(s.ends) == maxSharedTexts {
		return diag.Errorf(diag.TooLarge, "the workbook has more than %d different texts", maxSharedTexts)
	}
	s.tail = append(s.tail, text...)
	s.ends = append(s.ends, s.fileSize+int64(len(s.tail)))
	if len(s.tail) < textBlockBytes {
		return nil
	}
	if err := s.moveTailToFile(); err != nil {
		return fmt.Errorf("write the workbook's texts to a temporary file: %w", err)
	}
	return nil
}

func (s *sharedTexts) moveTailToFile() error {
	if s.file == nil {
		file, err := os.CreateTemp("", "wf-table-")
		if err != nil {
			return err
		}
		s.file = file
		_ = os.Remove(file.Name()) // Then not even a kill leaves it behind. Windows refuses, so close tries again.
	}
	written, err := s.file.Write(s.tail)
	s.fileSize += int64(written)
	s.tail = s.tail[:0]
	return err
}

func (s *sharedTexts) get(index int) (string, error) {
	if index < 0 || index >= len(s.ends) {
		return "", damaged(fmt.Errorf("it has no text number %d", index))
	}
	var start int64
	if index > 0 {
		start = s.ends[index-1]
	}
	end := s.ends[index]
	if start >= s.fileSize {
		return string(s.tail[start-s.fileSize : end-s.fileSize]), nil
	}
	text := make([]byte, end-start)
	_, err := s.file.ReadAt(text, start)
	return string(text), err
}

func (s *sharedTexts) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

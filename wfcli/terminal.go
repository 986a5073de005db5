package wfcli

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/wf/wf/wfcli/internal/view"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// supportsEscapes reports whether f can show colour, and have a line written over.
func supportsEscapes(f *os.File) bool {
	return isTerminal(f) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

// printerFor returns a printer that suits f as it is now. For a pipe or a file it has no width and no colour.
func printerFor(f *os.File) view.Printer {
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil {
		return view.Printer{}
	}
	return view.Printer{Width: width, Color: os.Getenv("NO_COLOR") == "" && supportsEscapes(f)}
}

// eraseLine returns what clears the line of progress, where there may be one.
func eraseLine() string {
	if supportsEscapes(os.Stderr) {
		return "\r\x1b[K"
	}
	return ""
}

// stderrOverProgress is standard error for whole lines that may come while progress is shown.
type stderrOverProgress struct{}

func (stderrOverProgress) Write(line []byte) (int, error) {
	if _, err := io.WriteString(os.Stderr, eraseLine()+string(line)); err != nil {
		return 0, err
	}
	return len(line), nil
}

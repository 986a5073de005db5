package wfcli

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/wf/wf/wfcli/internal/view"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// obeysEscapes reports whether f can show colour, and have a line written over.
func obeysEscapes(f *os.File) bool {
	return isTerminal(f) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

// printerFor returns a printer that suits f as it is now.
func printerFor(f *os.File) view.Printer {
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil {
		return view.Printer{}
	}
	return view.Printer{Width: width, Color: os.Getenv("NO_COLOR") == "" && obeysEscapes(f)}
}

// eraseLine returns what clears the line of progress, where there may be one.
func eraseLine() string {
	if obeysEscapes(os.Stderr) {
		return "\r\x1b[K"
	}
	return ""
}

// overProgress is standard error for whole lines that may come while progress is shown.
type overProgress struct{}

func (overProgress) Write(line []byte) (int, error) {
	if _, err := io.WriteString(os.Stderr, eraseLine()+string(line)); err != nil {
		return 0, err
	}
	return len(line), nil
}

package table

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/wf/wf/core/diag"
)

// A workbook may unpack to maxUnpackRatio times its size, or to smallWorkbookBytes.
// Those that spreadsheets save unpack to about 5 to 30 times their size.
const (
	maxUnpackRatio     = 100
	smallWorkbookBytes = 16 << 20
)

// workbook is an open .xlsx file: a ZIP archive of XML documents, which are called parts.
type workbook struct {
	ctx context.Context
	// parts is keyed by names in lower case.
	parts map[string]*zip.File
	// mainPart lists the sheets, and links name the other parts.
	mainPart string
	links    []link
	sheets   []sheetEntry
	// countsFrom1904 says that day 0 is in 1904, as in old workbooks from a Mac.
	countsFrom1904 bool
	texts          sharedTexts
}

// link is what the format calls a relationship.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type sheetEntry struct {
	Name   string `xml:"name,attr"`
	LinkID string `xml:"id,attr"`
	State  string `xml:"state,attr"`
	// part is set by findSheet.
	part string
}

// openWorkbook reads the list of sheets. The caller must close the workbook.
func openWorkbook(ctx context.Context, content io.ReaderAt, size int64) (*workbook, error) {
	parts, err := listParts(content, size)
	if err != nil {
		return nil, err
	}
	w := &workbook{ctx: ctx, parts: parts}
	notWorkbook := errors.New("it is a ZIP archive, but not an Excel workbook; save it as .xlsx or CSV")
	if parts["_rels/.rels"] == nil {
		return nil, notWorkbook
	}
	rootLinks, err := w.readLinks("")
	if err != nil {
		return nil, err
	}
	w.mainPart = targetOf(rootLinks, "officeDocument")
	if !strings.HasSuffix(w.mainPart, ".xml") {
		return nil, notWorkbook
	}

	var main struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	if err := w.decodePart(w.mainPart, &main); err != nil {
		return nil, err
	}
	if len(main.Sheets) == 0 {
		return nil, notWorkbook
	}
	w.sheets = main.Sheets
	w.countsFrom1904 = main.Properties.Date1904
	w.links, err = w.readLinks(w.mainPart)
	return w, err
}

func (w *workbook) close() { w.texts.close() }

// listParts can go by the sizes that the archive declares, since archive/zip fails a read past them.
func listParts(content io.ReaderAt, size int64) (map[string]*zip.File, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil {
		return nil, damaged(err)
	}
	remaining := uint64(max(size*maxUnpackRatio, smallWorkbookBytes))
	parts := map[string]*zip.File{}
	for _, part := range archive.File {
		if part.UncompressedSize64 > remaining {
			return nil, diag.Errorf(diag.TooLarge, "the workbook unpacks to more than %d times its size", maxUnpackRatio)
		}
		remaining -= part.UncompressedSize64
		parts[strings.ToLower(part.Name)] = part
	}
	return parts, nil
}

// damaged explains an error of the ZIP or XML reader. One with a code, or of the context, already has its cause.
func damaged(err error) error {
	_, hasCode := errors.AsType[*diag.Error](err)
	if hasCode || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if errors.Is(err, io.EOF) { // It must not pass for the end of the rows.
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the workbook is truncated or damaged: %w", err)
}

// openPart returns a part as XML. It holds nothing that needs closing.
func (w *workbook) openPart(name string) (*xmlPart, error) {
	part := w.parts[strings.ToLower(name)]
	if part == nil {
		return nil, damaged(fmt.Errorf("it has no part %.80q", name))
	}
	content, err := part.Open()
	if err != nil {
		return nil, damaged(err)
	}
	input := newRowLimiter(w.ctx, content)
	return &xmlPart{decoder: xml.NewDecoder(input), input: input}, nil
}

// decodePart reads a whole part, which must not exceed maxRowBytes.
func (w *workbook) decodePart(name string, into any) error {
	part, err := w.openPart(name)
	if err != nil {
		return err
	}
	err = part.decoder.Decode(into)
	if part.input.remaining < 0 {
		return diag.Errorf(diag.TooLarge, "the workbook's part %.80q exceeds %d MiB", name, maxRowBytes>>20)
	}
	if err != nil {
		return damaged(err)
	}
	return nil
}

// readLinks returns the links of a part, or of the archive for "". Their targets are names of parts.
func (w *workbook) readLinks(partName string) ([]link, error) {
	folder, base := path.Split(partName)
	var list struct {
		Links []link `xml:"Relationship"`
	}
	if err := w.decodePart(folder+"_rels/"+base+".rels", &list); err != nil {
		return nil, err
	}
	for i, l := range list.Links {
		target, isAbsolute := strings.CutPrefix(l.Target, "/")
		if !isAbsolute {
			target = path.Join(folder, target)
		}
		list.Links[i].Target = target
	}
	return list.Links, nil
}

// targetOf returns the part of a kind, such as "styles", or "" if there is none.
func targetOf(links []link, kind string) string {
	for _, l := range links {
		if path.Base(l.Type) == kind {
			return l.Target
		}
	}
	return ""
}

// findSheet returns a sheet, and the names of the other visible ones. As in Excel, the name's case doesn't matter.
// Without a name, it is the first sheet of cells that is not hidden.
func (w *workbook) findSheet(name string) (found sheetEntry, others []string, err error) {
	partOf := map[string]string{}
	for _, l := range w.links {
		if path.Base(l.Type) == "worksheet" {
			partOf[l.ID] = l.Target
		}
	}
	for _, sheet := range w.sheets {
		sheet.part = partOf[sheet.LinkID]
		if sheet.part == "" { // It is a chart.
			continue
		}
		isVisible := sheet.State == "" || sheet.State == "visible"
		isMatch := name == "" && isVisible || strings.EqualFold(sheet.Name, name)
		if isMatch && found.part == "" {
			found = sheet
		} else if isVisible {
			others = append(others, sheet.Name)
		}
	}
	if found.part == "" {
		return found, nil, fmt.Errorf("it has no sheet %.80q%s", name, diag.Hint(name, others))
	}
	return found, others, nil
}

// rows reads a sheet, below its first skip rows.
func (w *workbook) rows(sheet sheetEntry, skip int) (rowSource, error) {
	formats, err := w.readFormats()
	if err != nil {
		return nil, err
	}
	if err := w.readSharedTexts(); err != nil {
		return nil, err
	}
	part, err := w.openPart(sheet.part)
	if err != nil {
		return nil, err
	}
	rows := &sheetReader{book: w, part: part, formats: formats, skip: skip}
	return rows.next, nil
}

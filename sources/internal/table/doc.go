// Package table reads and writes tables, as CSV and as Excel workbooks. The capabilities
// parse_csv, format_csv, read_table and write_table are thin wrappers around it.
//
// Start at table.go. Each format is a rowSource. open finds the header in its rows, and
// readPage turns the rest into objects, whose cells types.go converts.
//
// # Invariants
//
//   - Rows are streamed. Reading a page takes memory for that page, however long the table is.
//   - A cell is text unless the caller gives its column a type. Nothing is guessed from a cell's looks.
//   - Where a table can be read in two ways, the error names the option that decides.
//   - An error has the line or row number that an editor or a spreadsheet shows.
//   - A small input can't grow into something that exhausts memory: see the constants named max.
//   - Text that is written never runs as a formula.
//
// Workbooks are read with archive/zip and encoding/xml. The usual library, excelize, can't tell a date
// from a number without holding the whole sheet in memory.
package table

package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/wf/wf/core/diag"
)

// Data is a table to be written. It decodes from a capability's input.
type Data struct {
	Rows []map[string]json.RawMessage
	// Columns are those to write, in order. By default they are the keys of the rows, sorted.
	Columns []string
}

// columnsToWrite refuses a table that would exceed maxTableBytes. That can come from a
// small input, since Columns may repeat a large cell, and even an absent cell takes space.
func (d Data) columnsToWrite() ([]string, error) {
	columns := d.Columns
	if len(columns) == 0 {
		columns = allKeys(d.Rows)
	}
	size := len(d.Rows) * len(columns)
	for _, row := range d.Rows {
		for _, name := range columns {
			size += len(row[name])
		}
		if size > maxTableBytes {
			return nil, tableTooLarge()
		}
	}
	return columns, nil
}

// CheckSpelling refuses a column that no row has, if a key with a near name would be left out.
func (d Data) CheckSpelling() error {
	keys := allKeys(d.Rows)
	unwritten := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(d.Columns, key) })
	for _, name := range d.Columns {
		if _, isKey := slices.BinarySearch(keys, name); !isKey && len(diag.Nearest(name, unwritten)) > 0 {
			return fmt.Errorf(`"columns" has %.80q, which no row has%s For an empty column, give it null in a row`,
				name, diag.Hint(name, unwritten))
		}
	}
	return nil
}

// allKeys returns every key that any row has, sorted.
func allKeys(rows []map[string]json.RawMessage) []string {
	merged := map[string]json.RawMessage{}
	for _, row := range rows {
		maps.Copy(merged, row)
	}
	return slices.Sorted(maps.Keys(merged))
}

// isNumberValue reports whether a JSON value is a number.
func isNumberValue(raw json.RawMessage) bool {
	return len(raw) > 0 && (raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9')
}

// cellText returns a string as it is, null or an absent value as "", and any other value as JSON.
func cellText(raw json.RawMessage) string {
	if len(raw) == 0 {
		return ""
	}
	var text string
	if err := json.Unmarshal(raw, &text); err == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // It was decoded from valid JSON.
	return compact.String()
}

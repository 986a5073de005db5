package main

// This task is held out: see tasks.

import (
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

func filesTask(s *services) task {
	statements := map[string]string{}
	summaryFor := func(month string, lines int, centers ...string) taskCase {
		var rows strings.Builder
		totals := map[string]int{}
		for n := range lines {
			center := centers[n%len(centers)]
			cents := 199 + n*7919%60000
			totals[center] += cents
			fmt.Fprintf(&rows, "%s-%02d;%s;\"Miller; Sons\";%d,%02d\r\n", month, 1+n%28, center, cents/100, cents%100)
		}
		statements[month] = "Date;Cost center;Merchant;Amount\r\n" + rows.String()

		name := "cards-" + month + ".csv"
		c := taskCase{input: object{"month": month}, output: object{"document_id": "DOC-" + name, "payments": lines}}
		c.effects = []string{"file " + name + " in accounting: [cost_center total]"}
		for center, cents := range totals {
			c.effects = append(c.effects, fmt.Sprint("row ", center, " ", float64(cents)/100))
		}
		return c
	}

	s.routes.HandleFunc("GET /cards/statements/{month}", func(w http.ResponseWriter, r *http.Request) {
		statement, ok := statements[r.PathValue("month")]
		if !ok {
			writeReply(w, http.StatusNotFound, object{"message": "no statement for that month"})
			return
		}
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="statement.csv"`)
		_, _ = io.WriteString(w, statement) // The caller has left.
	})
	s.handle("POST /archive/documents", func(r *http.Request) (int, any) {
		file, header, err := r.FormFile("file")
		if err != nil {
			return refuse(http.StatusBadRequest, err.Error())
		}
		defer file.Close()
		rows, err := csv.NewReader(file).ReadAll()
		if err != nil || len(rows) == 0 || len(rows[0]) != 2 {
			return refuse(http.StatusBadRequest, "the file is not a comma-separated table of two columns")
		}
		rows[0][0] = strings.TrimPrefix(rows[0][0], "\ufeff")
		s.record("file %s in %s: %v", header.Filename, r.FormValue("folder"), rows[0])
		for _, row := range rows[1:] {
			total, _ := strconv.ParseFloat(row[1], 64) // What is no number gives 0, which is wrong.
			s.record("row %s %v", row[0], total)
		}
		return http.StatusOK, object{"id": "DOC-" + header.Filename}
	})
	return task{source: "office", check: checkCases(
		summaryFor("2027-02", 14, "Sales", "Travel", "IT"),
		summaryFor("2026-11", 10500, "Sales", "Büro", "Research, North", "IT"),
	)}
}

workflow: workflow.json
cases:
  - name: a German Excel's CSV
    files: {export: umsaetze.csv}
    mocks: &mocks
      # A new file has a random id, so a mock stands in for it.
      workbook:
        output: &workbook
          kind: file
          id: file_k3v7q2m6x4a5b2c7d3e6f4g5h2
          name: kategorien.xlsx
          content_type: application/vnd.openxmlformats-officedocument.spreadsheetml.sheet
          size: 2048
          sha256: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
      send: {output: {message_id: 1@example.com}}
    expect: &expect
      output:
        workbook: *workbook
        sums:
          - {Kategorie: Gehalt, Summe: 3250}
          - {Kategorie: Mobilität, Summe: -58}
          - {Kategorie: Lebensmittel, Summe: -113.5}
          - {Kategorie: Wohnen, Summe: -1320.7}

  - name: a workbook gives the same
    files: {export: umsaetze.xlsx}
    mocks: *mocks
    expect: *expect

  - name: a month without bookings sends no mail
    files: {export: umsaetze.csv}
    mocks:
      bookings: {output: {rows: [], columns: []}}
    expect:
      error: {message: umsaetze.csv has no bookings}

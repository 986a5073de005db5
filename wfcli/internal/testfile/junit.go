package testfile

import (
	"encoding/xml"
	"fmt"
	"strings"
)

// The elements of JUnit's XML, as GitLab, Jenkins and GitHub's actions read it.
type (
	junitSuites struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Cases    []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name      string        `xml:"name,attr"`
		ClassName string        `xml:"classname,attr"`
		File      string        `xml:"file,attr"`
		Time      string        `xml:"time,attr"`
		Failure   *junitProblem `xml:"failure"`
		Error     *junitProblem `xml:"error"`
		Output    string        `xml:"system-out,omitempty"`
	}
	junitProblem struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// JUnit returns the report with a suite for each file. A difference is a failure, and a mistake in a test is an error.
func (r *Report) JUnit() ([]byte, error) {
	var all junitSuites
	for _, file := range r.Files {
		all.Suites = append(all.Suites, suiteOf(file))
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%s%s\n", xml.Header, data), nil
}

func suiteOf(file FileResult) junitSuite {
	cases := file.Cases
	if len(file.Errors) > 0 {
		cases = []CaseResult{{Name: file.File, Errors: file.Errors}} // Most readers show only what a case has.
	}
	suite := junitSuite{Name: file.File, Tests: len(cases)}
	for _, c := range cases {
		entry := junitCase{
			Name:      c.Name,
			ClassName: file.File,
			File:      file.File,
			Time:      fmt.Sprintf("%.3f", c.Seconds),
			Output:    strings.Join(c.warningLines(), "\n"),
		}
		switch {
		case len(c.Errors) > 0:
			entry.Error = problemOf(c)
			suite.Errors++
		case !c.Passed:
			entry.Failure = problemOf(c)
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, entry)
	}
	return suite
}

func problemOf(c CaseResult) *junitProblem {
	lines := c.failureLines()
	return &junitProblem{Message: lines[0], Text: strings.Join(lines, "\n")}
}

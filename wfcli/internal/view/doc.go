// Package view writes replies, errors and help as text for people.
//
// It knows no operation. It goes by the names that the members of replies
// share, such as "items", "run" and "diagnostics", and has a general form for
// all others. So the reply of a new operation reads well without a change here.
//
// These rules hold:
//
//   - Nothing that it returns holds a control character but newline, tab and
//     its own colours. Text from a reply is escaped first, and painted after.
//   - Colour never changes the layout.
//   - Sentences are broken to fit the terminal. Commands and a run's output are not.
//
// Inside the package, text is a []string of lines. A part is laid out by a
// Printer that is narrower by its indentation (inset), and is then indented
// (indent, hang).
//
// Start reading at [Printer.Reply] in view.go. members.go has the forms of the
// known members, value.go the general form, and items.go the lists.
package view

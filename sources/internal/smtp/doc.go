// Package smtp is the family of sources that send mail through an SMTP server.
// Each has one capability, send.
//
// A call first builds the message and opens its files, so that bad input sends nothing. It then
// opens a connection of its own, streams the message, and ends the connection before it returns. These hold:
//
//   - A server takes a message only once it has read the line that ends it. A call
//     that fails before that line is written has had no effect. One that gets no
//     reply after it is in doubt. See session.send.
//   - A message goes to all of its recipients or to none.
//   - No input can add a header or a recipient. Only writeHeaders writes the
//     message's headers, and their values come from the encoders in header.go.
//   - A password crosses a network only inside TLS, to a server whose certificate is valid.
//
// Start reading at source.go. message.go, body.go and attachment.go build the message,
// session.go speaks the protocol, and failure.go says how far a failed call got.
package smtp

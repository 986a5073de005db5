// Package model is the family of language models. It speaks two APIs over plain HTTP:
// OpenAI's Chat Completions, which many other servers speak too, and Anthropic's Messages.
//
// A call's input becomes a request, which knows no vendor. An api writes that in its own
// form, and reads the stream of events that answers it into a reply.
//
// # Where to start reading
//
//   - source.go and capabilities.go: what each capability does. listing.go has their contracts.
//   - request.go and reply.go: a conversation and its next message. files.go reads attachments.
//   - openai.go and anthropic.go: each API's request. The files named *_stream.go read its events.
//   - send.go: HTTP and retries. failure.go says what a status or an error event means.
//   - tools.go: the names, schemas and ids that the vendors allow.
//   - answer.go: how an answer of a given schema is asked for and read. strict.go translates the schema.
//
// # Invariants
//
//   - A reply is used only if its stream came to its end, and the model was neither cut off nor refused.
//   - A schema is translated only to ask. An answer is validated against the schema as written.
//   - The same conversation gives the same request, byte for byte, so that a vendor's cache can hit.
//   - A number in an answer or in a tool's arguments is passed on as it was written.
//   - Every token that a server reports is in the usage of the call's result, also of a failure.
package model

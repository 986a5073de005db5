// Package openapi has the source families for HTTP APIs. It reads a Swagger 2.0 or OpenAPI 3
// document, and makes a capability of each API operation in it. docs/openapi.md is the user's guide.
//
// An "API operation" is what OpenAPI calls an operation: a method at a path, such as GET /pets.
// Elsewhere in wf, an operation is one of wf's own methods, such as run.start. The "spec" is the
// user's document.
//
// # Loading
//
// Start at source.go. The spec is loaded at the source's first use, and again on a refresh:
//
//   - load.go reads it from a file or a URL, and document.go parses it and follows its $refs.
//   - overlay.go applies the user's corrections to it.
//   - importer.go walks its API operations. Each becomes a capability for the listing, and an
//     apiOperation that holds all that a call needs. That is the index, which has no schemas.
//   - deferred.go builds a capability's schemas at their first use. input.go and output.go put them
//     together, and schema.go converts their parts.
//   - parts.go keeps the document as text meanwhile, and decodes only what is read.
//
// The document is read as plain JSON. Its schemas leave as JSON again, so a library's typed model
// would only add to every command's size and start-up.
//
// # Calling
//
// Start at call.go:
//
//   - call_input.go decodes the input, but for a large body that is sent as it is.
//   - request.go turns the input into an HTTP request, with style.go for the parameters and
//     body.go for the body, whose media type body_choice.go chooses.
//   - security.go says where the credential goes, and token_parameter.go fills a parameter that repeats it.
//   - send.go sends the request, and follows redirects. This is where a call leaves wf.
//   - reply.go and reply_body.go turn the response into an output, and download.go its body into a file.
//
// # Without a document
//
// The family "http" is here too, because it shares all of the calling. docs/http.md is its guide.
// Start at plain.go. plain_input.go makes an apiOperation of each call's input, and scope.go
// keeps every request under base_url or within allow.
//
// # Invariants
//
//   - The same document always gives the same names, descriptions and schemas, byte for byte,
//     because users' artifacts pin them. So maps are walked in sorted order wherever order shows,
//     and the order in which schemas are used changes nothing.
//   - A mistake in one part of a document costs that part only. The API operation is left out, or
//     the schema allows any value, and the listing has a warning.
//   - A request that may have had an effect is not sent twice. Only a 401, a redirect, or a
//     connection that failed a read or didn't take a write leads to a second request: see web.Transport.
//   - A failure says truly whether the request may have left: see capability.Delivery.
//   - The credential and the source's headers go only to the origin of the first request. An input
//     can't set them, and they are hidden in messages.
//   - A $ref is never fetched from the network, and reaches only the files under the folders of
//     the spec and of the config.
package openapi

// Package public serves pages to people who have no account: whoever knows a page's address may use it.
//
// A front gives [Site.Handler] a handler for its kind of page. That finds what the address stands
// for, and then calls [Site.Ask] with a [Page] to fill in, or [Say] with a [Notice].
// These invariants hold:
//
//   - A page has no script, and loads nothing. All text goes through html/template, so it stays text.
//   - Only a POST changes anything.
//   - Nothing is kept between requests. A form that comes back has all that was typed, and names
//     the files that have been stored, since a browser never fills a file field in again.
//   - What a stranger can send is bounded in size (entries.go) and in rate (limit.go).
//
// site.go follows a request from start to end. schema.go reads a JSON Schema as far as a form needs to,
// field.go makes the controls from it, value.go reads them back, and form.go checks the result.
// unsent.go finds what a submission would leave behind. page.go and page.html draw.
package public

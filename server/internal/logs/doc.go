// Package logs makes a server's logger, and logs runs and operations. It does so
// from outside core: Operations wraps the API that the fronts call, and Runs
// wraps the store's journal.
//
// No line holds an input, an output or a parameter other than an id.
package logs

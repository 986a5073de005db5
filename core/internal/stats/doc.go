// Package stats sums up a deployment's runs over time. Start with [Reader.Read].
//
// Nothing is counted while a run goes on. The figures come from the runs' rows when they are asked
// for, newest first, and one request reads a bounded number of them. So it may cover only the end of its period.
package stats

// Package search finds the runs that run.list's filters select. Start with Find.
//
// A store can list runs by a few fields, and by a word of their title. Every other filter is applied here, to
// the runs of such a list. One page reads a bounded number of them, so it may be short and still have a cursor.
//
// A query reads two lists side by side: the index of titles, and all runs, for their inputs. Each run belongs
// to only one of the two, and a cursor has a position in each. So a title is found at once, however old its run is.
package search

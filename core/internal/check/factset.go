package check

import "slices"

// factSet is an immutable set of small numbers. Sets share the chunks in which
// they agree, which keeps a set for each step of a long workflow cheap.
// Only sets that come from the same emptySet can be combined or compared.
type factSet []*chunk

const (
	wordBits  = 64
	chunkBits = 512
)

type chunk [chunkBits / wordBits]uint64

// emptySet returns a set that can hold the numbers below size.
func emptySet(size int) factSet {
	return slices.Repeat(factSet{new(chunk)}, size/chunkBits+1)
}

// locate returns the indexes of a number's chunk and word, and its bit in that word.
func locate(n int) (chunkIndex, word int, bit uint64) {
	return n / chunkBits, n % chunkBits / wordBits, 1 << (n % wordBits)
}

func (s factSet) has(n int) bool {
	i, word, bit := locate(n)
	return s[i][word]&bit != 0
}

func (s factSet) with(numbers []int) factSet    { return s.put(numbers, true) }
func (s factSet) without(numbers []int) factSet { return s.put(numbers, false) }

// put returns s with each of the numbers in it, or out of it. It copies only what it changes.
func (s factSet) put(numbers []int, in bool) factSet {
	out := s
	copied := false
	for _, n := range numbers {
		if out.has(n) == in {
			continue
		}
		if !copied {
			out = slices.Clone(s)
			copied = true
		}
		i, word, bit := locate(n)
		if out[i] == s[i] {
			out[i] = new(*s[i])
		}
		out[i][word] ^= bit
	}
	return out
}

func (s factSet) union(other factSet) factSet {
	return s.combine(other, func(a, b uint64) uint64 { return a | b })
}

func (s factSet) intersection(other factSet) factSet {
	return s.combine(other, func(a, b uint64) uint64 { return a & b })
}

// combine applies op to each pair of words. It skips shared chunks, so op(a, a) must be a.
func (s factSet) combine(other factSet, op func(a, b uint64) uint64) factSet {
	out := slices.Clone(s)
	for i := range s {
		if s[i] == other[i] {
			continue
		}
		var combined chunk
		for word := range combined {
			combined[word] = op(s[i][word], other[i][word])
		}
		if combined != *s[i] {
			out[i] = &combined
		}
	}
	return out
}

func (s factSet) equal(other factSet) bool {
	return slices.EqualFunc(s, other, func(a, b *chunk) bool { return a == b || *a == *b })
}

package check

import "slices"

// factSet is an immutable set of small numbers. Sets share the chunks in which
// they agree, which keeps a set for each step of a long workflow cheap.
type factSet []*chunk

const chunkBits = 512

type chunk [chunkBits / 64]uint64

func emptySet(size int) factSet {
	return slices.Repeat(factSet{new(chunk)}, size/chunkBits+1)
}

func (s factSet) has(n int) bool { return s[n/chunkBits][n%chunkBits/64]&(1<<(n%64)) != 0 }

// with returns s with each of the numbers in it, or out of it.
func (s factSet) with(numbers []int, in bool) factSet {
	out := s
	for _, n := range numbers {
		if out.has(n) == in {
			continue
		}
		if &out[0] == &s[0] {
			out = slices.Clone(s)
		}
		i := n / chunkBits
		if out[i] == s[i] {
			out[i] = new(*s[i])
		}
		out[i][n%chunkBits/64] ^= 1 << (n % 64)
	}
	return out
}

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

func both(a, b uint64) uint64   { return a & b }
func either(a, b uint64) uint64 { return a | b }

func (s factSet) equal(other factSet) bool {
	return slices.EqualFunc(s, other, func(a, b *chunk) bool { return a == b || *a == *b })
}

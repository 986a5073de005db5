package edit

// maxCompared bounds the table with which two texts are compared. Beyond it, all that lies
// between their first and their last difference counts as one.
const maxCompared = 1 << 22

// hunk replaces the characters of a span with a text.
type hunk struct {
	span
	text string
}

// differences returns the hunks that turn one text into another, in order. They keep a longest common subsequence.
func differences(from, to []rune) []hunk {
	skipped := 0
	for skipped < min(len(from), len(to)) && from[skipped] == to[skipped] {
		skipped++
	}
	from = from[skipped:]
	to = to[skipped:]
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		from = from[:len(from)-1]
		to = to[:len(to)-1]
	}
	if len(from)*len(to) > maxCompared {
		return []hunk{{span{skipped, skipped + len(from)}, string(to)}}
	}

	common := commonLengths(from, to)
	var hunks []hunk
	i, j := 0, 0
	for i < len(from) || j < len(to) {
		fromStart, toStart := i, j
		for i < len(from) || j < len(to) {
			if i < len(from) && j < len(to) && from[i] == to[j] {
				break
			}
			if j == len(to) || i < len(from) && common[i+1][j] >= common[i][j+1] {
				i++
			} else {
				j++
			}
		}
		if i > fromStart || j > toStart {
			hunks = append(hunks, hunk{span{skipped + fromStart, skipped + i}, string(to[toStart:j])})
		}
		i++
		j++
	}
	return hunks
}

// commonLengths returns, at [i][j], the length of the longest common subsequence of a[i:] and b[j:].
func commonLengths(a, b []rune) [][]int32 {
	lengths := make([][]int32, len(a)+1)
	lengths[len(a)] = make([]int32, len(b)+1)
	for i := len(a) - 1; i >= 0; i-- {
		lengths[i] = make([]int32, len(b)+1)
		for j := len(b) - 1; j >= 0; j-- {
			if a[i] == b[j] {
				lengths[i][j] = lengths[i+1][j+1] + 1
			} else {
				lengths[i][j] = max(lengths[i+1][j], lengths[i][j+1])
			}
		}
	}
	return lengths
}

// Package stack spares a short-lived goroutine the cost of growing its stack.
package stack

// Reserve grows a new goroutine's stack to 16 KiB at once. Go would get there by doubling it in the middle of deep
// calls, and adjust every frame each time.
//
//go:noinline
func Reserve() {
	var frame [10 << 10]byte
	keep(frame[:])
}

// keep stops the compiler from dropping the frame.
//
//go:noinline
func keep([]byte) {}

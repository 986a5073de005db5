// Package stack spares a short-lived goroutine the cost of growing its stack. Go doubles a stack when it
// is full, which is in the middle of deep calls, and adjusts every frame each time. A new goroutine has few frames.
package stack

// Reserve16K grows the goroutine's stack to 16 KiB, unless it is larger.
func Reserve16K() { enterFrame[[10 << 10]byte](nil) }

// Reserve32K grows the goroutine's stack to 32 KiB, unless it is larger.
func Reserve32K() { enterFrame[[20 << 10]byte](nil) }

// enterFrame needs room for a Frame, and never touches it: use is always nil, which the compiler can't know.
//
//go:noinline
func enterFrame[Frame any](use func(Frame)) {
	if use != nil {
		var frame Frame
		use(frame)
	}
}

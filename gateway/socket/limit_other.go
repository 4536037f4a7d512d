//go:build !unix

package socket

// descriptorLimit is a choice here: Windows sets no limit that a process could meet.
func descriptorLimit() int { return 1 << 16 }

package socket

import (
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
	"time"

	"portico/gateway/fault"
)

// wsaEMFILE is what Windows says for a socket too many.
const wsaEMFILE = syscall.Errno(10024)

// ErrFull refuses work for which no connection is left.
var ErrFull = &fault.Error{
	Reason:     fault.Overloaded,
	Message:    "Portico has run out of connections, so nothing was sent. Try again shortly, or raise its limit on open files.",
	RetryAfter: time.Second,
}

// Share is how many connections callers may hold, and again how many may go out.
func Share() int { return shareOf(descriptorLimit()) }

// shareOf first sets descriptors aside for the database, files, metrics and other replicas.
func shareOf(limit int) int {
	reserve := min(max(limit/16, 80), limit/2)
	return (limit - reserve) / 2
}

// Exhausted reports whether an error came of the process or the system having no descriptor left.
func Exhausted(err error) bool {
	if lookup, failed := errors.AsType[*net.DNSError](err); failed {
		// Package net keeps only the words of the cause, and a C resolver may not give even those.
		return strings.Contains(strings.ToLower(lookup.Err), syscall.EMFILE.Error()) || Exhausted(tryDescriptor())
	}
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, wsaEMFILE)
}

func tryDescriptor() error {
	file, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	return file.Close()
}

package tunnel

import (
	"encoding/binary"
	"encoding/json"
	"io"
)

// A stream starts with a request from the asking end and an answer to it, each
// one frame of JSON. Bytes for the destination then flow bare. Bytes from it come
// in frames, and an empty frame says that it closed the connection: yamux alone
// reports a lost link, too, as a clean end.
//
// A frame is a length of two bytes, then that many bytes.
const frameHeaderSize = 2

type request struct {
	Address string `json:"address"`
	// Draining asks for nothing. See [Link.AnnounceDrain].
	Draining bool `json:"draining,omitempty"`
}

type answer struct {
	Failure *DialError `json:"failure,omitempty"`
}

// Failure is why the far end made no connection.
type Failure string

// The failures are part of the protocol.
const (
	NotAllowed  Failure = "not-allowed"
	Unresolved  Failure = "unresolved"
	Unreachable Failure = "unreachable"
	Overloaded  Failure = "overloaded"
)

// DialError is the far end's answer that it made no connection.
type DialError struct {
	Failure Failure `json:"failure"`
	// Detail may name the address.
	Detail string `json:"detail"`
}

func (e *DialError) Error() string { return e.Detail }

// writeFrame sends what follows the room for a header at the start of frame.
func writeFrame(w io.Writer, frame []byte) error {
	binary.BigEndian.PutUint16(frame, uint16(len(frame)-frameHeaderSize))
	_, err := w.Write(frame)
	return err
}

func writeMessage(w io.Writer, message any) error {
	text, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return writeFrame(w, append(make([]byte, frameHeaderSize, frameHeaderSize+len(text)), text...))
}

func readMessage(r io.Reader, message any) error {
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return err
	}
	text := make([]byte, binary.BigEndian.Uint16(header[:]))
	if _, err := io.ReadFull(r, text); err != nil {
		return err
	}
	return json.Unmarshal(text, message)
}

package dbtest

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy stands between a client and PostgreSQL, and loses packets on request.
type Proxy struct {
	// URL names the same database through the proxy.
	URL string

	epoch   atomic.Int64
	pooling atomic.Bool
	// gate is held while the proxy is paused.
	gate sync.RWMutex
}

// NewProxy serves until the test ends.
func NewProxy(t testing.TB, databaseURL string) *Proxy {
	t.Helper()
	address, err := url.Parse(databaseURL)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	target := address.Host
	address.Host = listener.Addr().String()
	p := &Proxy{URL: address.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if server, err := net.Dial("tcp", target); err == nil {
				go p.carry(client, server, p.epoch.Load())
				go p.carry(server, client, p.epoch.Load())
			} else {
				_ = client.Close()
			}
		}
	}()
	return p
}

// Strand silences the open connections for good, and tells neither end. New ones work.
func (p *Proxy) Strand() { p.epoch.Add(1) }

// Pause holds all traffic, of new connections too, until resume is called.
func (p *Proxy) Pause() (resume func()) {
	p.gate.Lock()
	return sync.OnceFunc(p.gate.Unlock)
}

// Pool makes new connections look as through a pooler: the client is told another
// process id, and the server's session outlives the client.
func (p *Proxy) Pool() { p.pooling.Store(true) }

// These begin two messages of PostgreSQL's protocol.
var backendKeyData, terminate = []byte("K\x00\x00\x00\x0c"), []byte("X\x00\x00\x00\x04")

// stranded keeps the collector from closing connections that nothing uses any more.
var stranded sync.Map

func (p *Proxy) carry(from, to net.Conn, epoch int64) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		p.gate.RLock()
		live := epoch == p.epoch.Load()
		p.gate.RUnlock()
		if p.pooling.Load() {
			if _, key, found := bytes.Cut(buffer[:n], backendKeyData); found && len(key) > 0 {
				key[0] ^= 0x40
			}
			live = live && !bytes.Equal(buffer[:n], terminate)
		}
		if !live {
			stranded.Store(to, nil)
			return
		}
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			_ = to.Close()
			return
		}
	}
}

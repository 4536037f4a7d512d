package dbtest

import (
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

	epoch atomic.Int64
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

// stranded keeps the collector from closing connections that nothing uses any more.
var stranded sync.Map

func (p *Proxy) carry(from, to net.Conn, epoch int64) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		p.gate.RLock()
		live := epoch == p.epoch.Load()
		p.gate.RUnlock()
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

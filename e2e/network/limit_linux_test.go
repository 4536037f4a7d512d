package network

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

var networkFewDescriptors = []string{"prlimit", "--nofile=256:256"}

// networkCrowd opens more connections than Portico has descriptors, each saying no more than the text.
func networkCrowd(t *testing.T, p *harness.Portico, text string) {
	for range 300 {
		conn := networkDial(t, p)
		_, _ = io.WriteString(conn, text)
	}
}

func networkDial(t *testing.T, p *harness.Portico) net.Conn {
	conn, err := net.Dial("tcp", fixtures.Address(p.URL))
	harness.Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func networkExpectNoShortage(t *testing.T, p *harness.Portico) {
	t.Helper()
	if strings.Contains(p.Output(), "too many open files") {
		t.Errorf("descriptors ran out:\n%s", p.Output())
	}
}

func TestIdleConnectionsGiveWay(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"silent":         "",
		"half a head":    "POST / HTTP/1.1\r\nHost: x\r\nX-Slow: ",
		"after a probe":  "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n",
		"an unsent body": "GET /healthz HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.Start(t, harness.Config{Wrap: networkFewDescriptors})
			agent := p.Admin.Register(p.Admin.Folder(), relayAgent(t), nil)
			kept := networkDial(t, p)
			callOnKept := func() {
				harness.Check(t, p.Admin.Request(http.MethodPost, agent.URL, harness.Message("message/send", "hello")).Write(kept))
				reply, err := http.ReadResponse(bufio.NewReader(kept), nil)
				harness.Check(t, err)
				if _ = reply.Body.Close(); reply.StatusCode != http.StatusOK {
					t.Errorf("a caller's own connection got %s", reply.Status)
				}
			}
			callOnKept()
			networkCrowd(t, p, text)
			networkProbe(t, p, nil)
			callOnKept()
			networkExpectNoShortage(t, p)
		})
	}
}

// networkProbe asks on a new connection, which is accepted after all that were opened before it.
func networkProbe(t *testing.T, p *harness.Portico, config *tls.Config) {
	t.Helper()
	client := http.Client{Timeout: harness.Patience, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	reply, err := client.Get(p.URL + "/readyz")
	harness.Check(t, err)
	if _ = reply.Body.Close(); reply.StatusCode != http.StatusOK {
		t.Errorf("/readyz answered %s", reply.Status)
	}
}

func TestUnfinishedHandshakesGiveWay(t *testing.T) {
	t.Parallel()
	certificate, key := fixtures.Certificate(t)
	p := harness.Start(t, harness.Config{
		Wrap: networkFewDescriptors, Args: []string{"--tls-cert", fixtures.PEMFile(t, certificate), "--tls-key", fixtures.PEMFile(t, key)},
	})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(certificate))
	networkCrowd(t, p, "\x16\x03")
	networkProbe(t, p, &tls.Config{RootCAs: roots})
	networkExpectNoShortage(t, p)
}

func TestRunningOutOfConnectionsIsOverloaded(t *testing.T) {
	t.Parallel()
	p := harness.Start(t, harness.Config{Wrap: networkFewDescriptors})
	upstream := relayAgent(t)
	agent := p.Admin.Register(p.Admin.Folder(), upstream, nil)
	var streams []*http.Response
	for len(streams) < 256 {
		reply, err := harness.HTTP.Do(p.Admin.Request(http.MethodPost, agent.URL, harness.Message("message/stream", "wait")))
		harness.Check(t, err)
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			break
		}
		streams = append(streams, reply)
	}
	refused := p.Admin.Send(agent.URL, "hello").Refused(http.StatusServiceUnavailable, "OVERLOADED").Is("id", "1")
	p.Admin.Get("/folders").Expect(http.StatusServiceUnavailable).Is("reason", "OVERLOADED")
	networkProbe(t, p, nil)
	if got := len(upstream.Received()); got != len(streams) || got < 64 {
		t.Errorf("the agent got %d requests, with %d streams open", got, len(streams))
	}

	for _, stream := range streams {
		_ = stream.Body.Close()
	}
	harness.Eventually(t, "room", func() bool { return p.Admin.Send(agent.URL, "hello").Status == http.StatusOK })
	p.Admin.Trace(refused.Header).Has("OVERLOADED")
	networkExpectNoShortage(t, p)
}

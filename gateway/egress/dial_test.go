package egress

import (
	"net"
	"net/http"
	"os"
	"syscall"
	"testing"

	"portico/gateway/fault"
	"portico/gateway/socket"
)

func TestIdleConnectionsMakeRoomAndBusyOnesDoNot(t *testing.T) {
	s := newService(t, loopback)
	s.quota = socket.NewQuota(2)
	for range 5 {
		expect(t, post(t, s, Route{}, serve(t, answer("pong")).URL), "pong")
		reply, err := s.OperatorClient().Get(serve(t, answer("")).URL)
		if err != nil {
			t.Fatal(err)
		}
		_ = reply.Body.Close()
	}

	holding := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	var held []*http.Response
	for _, client := range []*http.Client{s.Client(Route{}), s.OperatorClient()} {
		reply, err := client.Get(holding.URL)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		held = append(held, reply)
	}
	agent := serve(t, answer("pong"))
	expect(t, post(t, s, Route{}, agent.URL), "OVERLOADED", "nothing was sent")
	_ = held[1].Body.Close()
	expect(t, post(t, s, Route{}, agent.URL), "pong")
}

func TestALackOfDescriptorsIsNotTheAgentsFault(t *testing.T) {
	for _, errno := range []syscall.Errno{syscall.EMFILE, syscall.ENFILE} {
		dial := &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("socket", errno)}
		lookup := &net.OpError{Op: "dial", Net: "tcp", Err: &net.DNSError{Name: "agent.example", Err: dial.Error()}}
		for _, err := range []error{dial, lookup, &net.OpError{Op: "proxyconnect", Err: dial}} {
			if got := Explain(err).Reason; got != fault.Overloaded {
				t.Errorf("%v: got %s", err, got)
			}
		}
	}
	if got := Explain(&net.DNSError{Err: "no such host"}).Reason; got != fault.AgentUnreachable {
		t.Errorf("an unknown name: got %s", got)
	}
}

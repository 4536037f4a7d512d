package relay

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"portico/gateway/fault"
	"portico/gateway/relay/tunnel"
)

func TestTicket(t *testing.T) {
	key, now := []byte("key"), time.Unix(1_800_000_000, 0)
	ticket := newTicket(key, "client", now)
	if !validTicket(key, ticket, "client", now.Add(-10*time.Second)) {
		t.Error("a ticket from a clock that runs ahead was refused")
	}
	for name, valid := range map[string]bool{
		"another key":    validTicket([]byte("other"), ticket, "client", now),
		"another client": validTicket(key, ticket, "other", now),
		"too late":       validTicket(key, ticket, "client", now.Add(ticketLife)),
		"no ticket":      validTicket(key, "", "client", now),
	} {
		if valid {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestAFrozenClientLeavesTimeForTheNext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	frozen := func(ctx context.Context, _ string) (net.Conn, error) {
		if deadline, _ := ctx.Deadline(); time.Until(deadline) > time.Hour/2 {
			t.Errorf("the first of two clients may take %s of an hour", time.Until(deadline))
		}
		return nil, context.DeadlineExceeded
	}
	working := func(context.Context, string) (net.Conn, error) { return &net.TCPConn{}, nil }
	if conn, err := dialFirst(ctx, []tunnel.DialFunc{frozen, working}, "agent:80"); conn == nil {
		t.Errorf("got %v", err)
	}
}

func TestDialFailuresAreToldApart(t *testing.T) {
	for want, failures := range map[fault.Reason][]error{
		fault.RelayOffline:     {nil, tunnel.ErrLinkLost},
		fault.AddressBlocked:   {errors.Join(tunnel.ErrLinkLost, &tunnel.DialError{Failure: tunnel.NotAllowed})},
		fault.AgentUnreachable: {context.DeadlineExceeded, &tunnel.DialError{Failure: tunnel.Unresolved}, &tunnel.DialError{Failure: "newer"}},
	} {
		for _, failure := range failures {
			if got := explainDial(failure, "agent:80").Reason; got != want {
				t.Errorf("%v: %s, want %s", failure, got, want)
			}
		}
	}
}

func TestAFlagIsOneWordToAShell(t *testing.T) {
	for address, want := range map[string]string{
		"agent.internal:80": "--allow agent.internal:80",
		"[::1]:80":          "--allow '[::1]:80'",
		"a;$(b)'c:80":       `--allow 'a;$(b)'\''c:80'`,
	} {
		if got := AllowFlag(address); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

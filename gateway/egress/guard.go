package egress

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"

	"portico/gateway/fault"
	"portico/gateway/socket"
)

// guard applies the verdicts, with the operator's exceptions.
type guard struct {
	allowed []netip.Prefix
	exempt  sync.Map // netip.AddrPort → struct{}
}

// Exempt lets every route reach one of Portico's own listeners, without the proxy.
func (s *Service) Exempt(listener netip.AddrPort) {
	s.guard.exempt.Store(unmapped(listener), struct{}{})
}

// IsPrivate reports whether a host is, or resolves to, an address that is not
// public. It takes no account of --allow-network.
func (s *Service) IsPrivate(ctx context.Context, host string) bool {
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout)
	defer cancel()
	return new(guard).checkHost(ctx, host, true) != nil
}

func (g *guard) isExempt(address string) bool {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return false
	}
	_, found := g.exempt.Load(unmapped(target))
	return found
}

// control judges the address that a dialer is about to connect to, after DNS.
func (g *guard) control(publicOnly bool) func(string, string, syscall.RawConn) error {
	return func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return fmt.Errorf("read dial target: %w", err)
		}
		if g.isExempt(address) {
			return nil
		}
		return g.check(target.Addr(), publicOnly)
	}
}

// checkHost judges a destination that someone else will dial. Behind a company
// proxy public names often do not resolve, so such a name passes if it looks public.
func (g *guard) checkHost(ctx context.Context, host string, publicOnly bool) error {
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if socket.Exhausted(err) {
		return socket.ErrFull.Because(err)
	}
	if err != nil && !looksPublic(host) {
		return fault.New(fault.AddressBlocked,
			"The host name is not a public one and does not resolve, so its address cannot be checked. Correct it, or reach it through a relay.",
		).Because(err)
	}
	for _, addr := range addrs {
		if err := g.check(addr, publicOnly); err != nil {
			return err
		}
	}
	return nil
}

func (g *guard) check(addr netip.Addr, publicOnly bool) error {
	allowed := g.allowed
	if publicOnly {
		allowed = nil
	}
	var message string
	switch verdict := judge(addr, allowed); {
	case verdict == permitted:
		return nil
	case verdict == forbidden:
		message = "The address is link-local or reserved, which not even --allow-network opens. Use another address, or a relay."
	case publicOnly:
		message = "The address is loopback or private, and --allow-network does not apply in a personal workspace. " +
			"Ask an administrator to grant this workspace private networks, or a relay."
	default:
		message = "The address is loopback or private. Start Portico with --allow-network for that network, or reach it through a relay."
	}
	return fault.New(fault.AddressBlocked, "%s", message).Because(fmt.Errorf("%s is not a public address", addr.Unmap()))
}

// looksPublic is false for names that only mean something inside a network, and
// for spellings of an address such as 0x7f.1, which some proxies accept.
func looksPublic(host string) bool {
	host = canonicalHost(host)
	dot := strings.LastIndexByte(host, '.')
	if dot < 0 {
		return false
	}
	switch top := host[dot+1:]; top {
	case "", "localhost", "localdomain", "local", "internal", "arpa":
		return false
	default:
		return top[0] >= 'a' && top[0] <= 'z'
	}
}

func unmapped(target netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(target.Addr().Unmap(), target.Port())
}

package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
	"syscall"

	"portico/gateway/fault"
	"portico/gateway/socket"
)

// invalidHTTP matches net/http's complaints about a reply, for which it has no types.
var invalidHTTP = regexp.MustCompile(`malformed|headers exceeded|Content-Length|chunk length|chunked (encoding|line)|transfer encoding`)

// Explain turns the error of an outbound request into a reason and a next step.
// The message never names the address. The cause may, but not the URL, whose
// query can hold a key.
func Explain(err error) *fault.Error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if socket.Exhausted(err) {
		return socket.ErrFull.Because(err)
	}
	reason, message := diagnose(err)
	return fault.New(reason, "%s", message).Because(err)
}

func diagnose(err error) (fault.Reason, string) {
	if message := diagnoseTLS(err); message != "" {
		return fault.AgentUnreachable, message
	}
	if message := diagnoseDial(err); message != "" {
		return fault.AgentUnreachable, message
	}
	switch {
	case errors.Is(err, context.Canceled):
		return fault.AgentUnreachable, "The request was cancelled before the server answered."
	case isTimeout(err):
		return fault.AgentTimeout, "The server did not answer in time. It may have received the request."
	case invalidHTTP.MatchString(err.Error()):
		return fault.AgentBadResponse, "The server's answer is not valid HTTP. Check the URL's scheme and port."
	default:
		return fault.AgentUnreachable,
			"The connection broke before the server had answered in full. It may have received the request, so Portico did not send it again."
	}
}

func diagnoseTLS(err error) string {
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case is[x509.HostnameError](err):
		return "The server's certificate is for another host name. Use a name that the certificate lists; --ca-file and caPem do not change that."
	case is[x509.CertificateInvalidError](err):
		return "The server's certificate has expired or is not valid. Renew it, and check the authority in --ca-file or caPem."
	case is[*tls.CertificateVerificationError](err):
		return "The server's certificate is not from a trusted authority. Start Portico with --ca-file, or set the agent's caPem."
	case is[tls.RecordHeaderError](err):
		return "The server does not speak TLS on that port. Check the URL's scheme and port."
	case op != nil && op.Op == "remote error":
		return "The server refused the TLS handshake. If it asks for a client certificate, use a connection that has one it trusts."
	case strings.Contains(err.Error(), "TLS handshake timeout"):
		return "The TLS handshake timed out. Check the URL's scheme and port."
	}
	return ""
}

func diagnoseDial(err error) string {
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case op != nil && (op.Op == "proxyconnect" || op.Op == "socks connect"):
		return "No connection could be made through the outbound proxy. Check --outbound-proxy."
	case is[*net.DNSError](err):
		return "The host name does not resolve. Check its spelling; a name inside a private network needs a relay."
	case op == nil || op.Op != "dial":
		return ""
	case errors.Is(err, syscall.ECONNREFUSED):
		return "The connection was refused. Check that the server is running, and the URL's port."
	case isTimeout(err):
		return "Connecting timed out. Check the URL and any firewall; a server inside a private network needs a relay."
	default:
		return "No connection could be made. Check the URL and the network."
	}
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

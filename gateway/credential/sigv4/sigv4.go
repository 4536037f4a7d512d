// Package sigv4 signs requests as AWS wants them. It knows only the keys that it is
// given, and never looks for any in the environment, in a file or at a metadata server.
package sigv4

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"portico/gateway/credential/secret"
)

// Keys are those of an IAM user, or of a session.
type Keys struct {
	ID           string `json:"id"           xml:"AccessKeyId"`
	Secret       string `json:"secret"       xml:"SecretAccessKey"`
	SessionToken string `json:"sessionToken" xml:"SessionToken"`
}

// Signer signs for one service in one region.
type Signer struct {
	keys            aws.Credentials
	service, region string
	// v4 remembers the key that it derives, by its id alone, so it serves only these keys.
	v4 *v4.Signer
}

// New returns a signer.
func New(keys Keys, service, region string) *Signer {
	return &Signer{
		keys:    aws.Credentials{AccessKeyID: keys.ID, SecretAccessKey: keys.Secret, SessionToken: keys.SessionToken},
		service: service, region: region, v4: v4.NewSigner(),
	}
}

// Proof signs each request that it is applied to. AWS quotes the session token when it refuses a signature.
func (s *Signer) Proof() secret.Proof {
	return secret.Proof{Sign: s.Sign, Secrets: secret.Echoes(s.keys.SessionToken, s.keys.SecretAccessKey)}
}

// VPC Lattice, which is where AWS checks the signatures of gRPC, refuses one that covers the body.
const (
	vpcLattice      = "vpc-lattice-svcs"
	payloadHeader   = "X-Amz-Content-Sha256"
	unsignedPayload = "UNSIGNED-PAYLOAD"
)

// ownHeaders are the signer's to set, or to leave out.
var ownHeaders = []string{secret.Authorization, "X-Amz-Date", "X-Amz-Security-Token", payloadHeader}

// Sign covers a finished request's method, URL, body, content type and X-Amz headers. It leaves
// out the other headers, which proxies and gRPC may change. It gives the request a copy of its URL.
func (s *Signer) Sign(req *http.Request) {
	covered := &http.Request{Method: req.Method, Host: req.Host, URL: normalized(*req.URL), Header: http.Header{}}
	for name, values := range req.Header {
		if slices.ContainsFunc(ownHeaders, func(own string) bool { return secret.SameHeaderName(name, own) }) {
			delete(req.Header, name)
		} else if name == "Content-Type" || strings.HasPrefix(name, "X-Amz") {
			covered.Header[name] = values
		}
	}
	payload := unsignedPayload
	if s.service == vpcLattice {
		covered.Header.Set(payloadHeader, payload)
	} else {
		payload = hashBody(req)
	}
	// With keys at hand, signing cannot fail.
	_ = s.v4.SignHTTP(req.Context(), s.keys, covered, payload, s.service, s.region, time.Now())
	maps.Copy(req.Header, covered.Header)
	sent := *req.URL
	sent.RawQuery = covered.URL.RawQuery // The signer has sorted and respelled it.
	req.URL, req.Host = &sent, covered.Host
}

// normalized drops empty and dot segments from the path, as AWS does before it checks a signature.
// Escapes stay as they are sent, such as those of the ARN in an AgentCore URL.
func normalized(u url.URL) *url.URL {
	sent := u.EscapedPath()
	clean := path.Clean("/" + sent)
	if strings.HasSuffix(sent, "/") && clean != "/" {
		clean += "/"
	}
	u.Opaque = "//" + u.Host + clean
	return &u
}

// hashBody leaves the body unread. One that cannot be read fails again when it is sent.
func hashBody(req *http.Request) string {
	hash := sha256.New()
	if req.GetBody != nil {
		if body, err := req.GetBody(); err == nil {
			_, _ = io.Copy(hash, body)
			_ = body.Close()
		}
	} else if req.Body != nil && req.Body != http.NoBody {
		var read bytes.Buffer
		_, _ = io.Copy(io.MultiWriter(hash, &read), req.Body)
		req.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(&read, req.Body), req.Body}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// keyErrors are AWS's names for a signature that it does not accept, as opposed to a permission that is lacking.
var keyErrors = []string{
	"ExpiredTokenException", "IncompleteSignatureException", "InvalidSignatureException", "UnrecognizedClientException",
}

// Refused reports whether a reply refuses the keys themselves, for which AWS answers 403 and not 401.
func Refused(reply *http.Response) bool {
	if reply.StatusCode != http.StatusForbidden {
		return false
	}
	name, _, _ := strings.Cut(reply.Header.Get("X-Amzn-Errortype"), ":")
	return slices.Contains(keyErrors, name)
}

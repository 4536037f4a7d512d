package credentials

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-cmp/cmp"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

const credentialAccount = "caller@project.iam.gserviceaccount.com"

// credentialIDToken has the shape of a JWT that ends in the year 2100.
const credentialIDToken = "e30.eyJleHAiOjQxMDI0NDQ4MDB9.c2lnbmF0dXJl"

func credentialPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func credentialKey(t *testing.T, algorithm jose.SignatureAlgorithm) (key crypto.Signer, asPEM string) {
	t.Helper()
	var err error
	if algorithm == jose.RS256 {
		key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	harness.Check(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	harness.Check(t, err)
	return key, credentialPEM("PRIVATE KEY", der)
}

// credentialAssertion checks the last token request: its grant, and its
// assertion's signature, key id, lifetime and other claims.
func credentialAssertion(t *testing.T, issuer *harness.Upstream, key crypto.Signer, maxLifetime time.Duration, want harness.JSON) {
	t.Helper()
	form := credentialForm(t, issuer)
	signed, err := jwt.ParseSigned(form.Get("assertion"), []jose.SignatureAlgorithm{jose.RS256, jose.ES256})
	harness.Check(t, err)
	var times jwt.Claims
	var claims harness.JSON
	harness.Check(t, signed.Claims(key.Public(), &times, &claims))
	lifetime := times.Expiry.Time().Sub(times.IssuedAt.Time())
	if form.Get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer" || signed.Headers[0].KeyID != "key-1" || lifetime <= 0 || lifetime > maxLifetime {
		t.Errorf("the request was %v, with key %q, for %v", form, signed.Headers[0].KeyID, lifetime)
	}
	for _, varying := range []string{"iat", "exp", "jti"} {
		delete(claims, varying)
	}
	if diff := cmp.Diff(want, claims); diff != "" {
		t.Error(diff)
	}
}

func TestJWTBearerConnection(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	for _, algorithm := range []jose.SignatureAlgorithm{jose.RS256, jose.ES256} {
		issuer := fixtures.CredentialIssuer(t)
		key, text := credentialKey(t, algorithm)
		id := s.Connection("oauth2-jwt-bearer", harness.JSON{
			"tokenUrl": issuer.URL, "issuer": "consumer-key", "subject": "robot@example.com", "audience": "https://login.example",
			"keyId": "key-1", "privateKey": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n  "),
		})
		s.Arrives(s.Admin, s.Register(harness.JSON{"connectionId": id}), "Authorization", "Bearer issued-token-1")
		credentialAssertion(t, issuer, key, 3*time.Minute, harness.JSON{"iss": "consumer-key", "sub": "robot@example.com", "aud": "https://login.example"})
		if form := credentialForm(t, issuer); len(form) != 2 {
			t.Errorf("the request had more than its grant and assertion: %v", form)
		}
	}
}

func credentialGoogleKey(t *testing.T, tokenURL string) (crypto.Signer, string) {
	t.Helper()
	key, text := credentialKey(t, jose.RS256)
	file, err := json.Marshal(harness.JSON{
		"type": "service_account", "client_email": credentialAccount, "private_key_id": "key-1", "private_key": text, "token_uri": tokenURL,
	})
	harness.Check(t, err)
	return key, string(file)
}

func TestGoogleServiceAccountKey(t *testing.T) {
	t.Parallel()
	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	issuer := fixtures.CredentialIssuer(t)
	key, file := credentialGoogleKey(t, issuer.URL)
	id := s.Connection("google-service-account", harness.JSON{"serviceAccountKey": "\ufeff" + file})
	s.Arrives(s.Admin, s.Register(harness.JSON{"connectionId": id}), "Authorization", "Bearer issued-token-1")
	credentialAssertion(t, issuer, key, time.Hour, harness.JSON{
		"iss": credentialAccount, "aud": issuer.URL, "scope": "https://www.googleapis.com/auth/cloud-platform",
	})

	issuer = harness.NewUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
		harness.WriteJSON(w, `{"id_token":"`+credentialIDToken+`"}`)
	})
	key, file = credentialGoogleKey(t, issuer.URL)
	id = s.Connection("google-service-account", harness.JSON{"serviceAccountKey": file, "tokenType": "id", "serviceUrl": s.Upstream.URL + "/a2a"})
	s.Arrives(s.Admin, s.Register(harness.JSON{"connectionId": id}), "Authorization", "Bearer "+credentialIDToken)
	credentialAssertion(t, issuer, key, time.Hour, harness.JSON{"iss": credentialAccount, "aud": issuer.URL, "target_audience": s.Upstream.URL})

	// Saving this one contacts nobody.
	vertex := s.Connection("google-service-account", harness.JSON{"serviceAccountKey": file, "serviceUrl": "https://us-central1-aiplatform.googleapis.com"})
	console := s.Administrator().Console
	console.Get(s.Page(s.Folder+"/connections/"+id)).Has(credentialAccount, "roles/run.invoker").Lacks("BEGIN PRIVATE KEY")
	console.Get(s.Page(s.Folder + "/connections/" + vertex)).Has("roles/aiplatform.user").Lacks("roles/ces.client")
}

func TestGoogleDefaultCredentials(t *testing.T) {
	t.Parallel()
	standIn := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, "/computeMetadata/v1/instance/service-accounts/default/") {
		case "token":
			harness.WriteJSON(w, `{"access_token":"own-access-token","expires_in":3600,"token_type":"Bearer"}`)
		case "identity":
			_, _ = w.Write([]byte(credentialIDToken))
		case "email":
			_, _ = w.Write([]byte(credentialAccount))
		default:
			http.NotFound(w, r)
		}
	})
	env := []string{"GCE_METADATA_HOST=" + strings.TrimPrefix(standIn.URL, "http://"), "GOOGLE_APPLICATION_CREDENTIALS=", "HOME=" + t.TempDir()}
	s := fixtures.NewCredentialScene(t, harness.Config{Env: env, Args: []string{"--google-default-credentials"}}, nil)
	own := harness.JSON{"useDefaultCredentials": true}
	developer := s.Admin.App(s.Folder, "automation-developer")
	developer.Post(s.Folder+"/connections", s.ConnectionBody("google-service-account", own)).Expect(http.StatusForbidden)
	if received := standIn.Received(); len(received) > 0 {
		t.Errorf("credentials were looked for unasked: %+v", received)
	}

	id := s.Connection("google-service-account", own)
	s.Admin.Get(s.Folder+"/connections/"+id).Is("accountEmail", credentialAccount)
	agent := s.Register(harness.JSON{"connectionId": id})
	s.Arrives(developer, agent, "Authorization", "Bearer own-access-token")
	developer.Do(http.MethodPatch, s.Folder+"/connections/"+id, harness.JSON{"serviceUrl": standIn.URL}).Expect(http.StatusForbidden)
	s.PatchConnection(id, harness.JSON{"tokenType": "id", "audience": "custom"}).OK()
	s.Arrives(developer, agent, "Authorization", "Bearer "+credentialIDToken)
	if last := standIn.Last(); !strings.HasSuffix(last.URI, "audience=custom") || last.Header.Get("Metadata-Flavor") != "Google" {
		t.Errorf("the stand-in got %+v", last)
	}

	s.Args = nil
	s.Restart()
	s.Unavailable(developer, agent).Has("--google-default-credentials")
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	key, keyPEM := credentialKey(t, jose.ES256)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "portico-client"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	harness.Check(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.PeerCertificates) == 0 {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fixtures.Answer(w, r.TLS.PeerCertificates[0].Subject.CommonName+" with ["+r.Header.Get("Authorization")+"]")
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()

	s := fixtures.NewCredentialScene(t, harness.Config{}, nil)
	call := func(connectionID string) harness.Reply {
		return s.Admin.Send(s.Register(harness.JSON{
			"cardJson": strings.ReplaceAll(s.Upstream.Card(), s.Upstream.URL, server.URL), "connectionId": connectionID,
			"caPem": credentialPEM("CERTIFICATE", server.Certificate().Raw),
		}).URL, "hello")
	}
	fields := harness.JSON{"serviceUrl": server.URL, "clientCertPem": credentialPEM("CERTIFICATE", der), "clientKeyPem": keyPEM}
	call(s.Connection("client-certificate", fields)).OK().Has("portico-client with []")
	fields["token"] = "beside"
	call(s.Connection("bearer", fields)).OK().Has("portico-client with [Bearer beside]")
	// The pooled connections that showed the certificate serve no other agent.
	call("").Expect(http.StatusUnauthorized)
}

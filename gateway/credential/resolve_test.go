package credential

import (
	"net/http"
	"testing"

	"portico/db/dbtest"
	"portico/gateway/change"
	"portico/gateway/credential/asset"
	"portico/gateway/credential/connection"
	"portico/gateway/credential/secret"
	"portico/gateway/fault"
)

func TestAClientServesOneOrigin(t *testing.T) {
	t.Parallel()
	r, provider, elsewhere := newRig(t, dbtest.SQLite(t)), newFakeProvider(t), newFakeProvider(t)
	target := r.oauth(connection.ClientCredentials, provider)
	client, err := r.Client(t.Context(), r.folder, target.ConnectionID, target.URL, "")
	check(t, err)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, elsewhere.URL, nil)
	check(t, err)
	if _, err := client.Do(req); !fault.Is(err, fault.CredentialUnavailable) { //nolint:bodyclose // There is no reply.
		t.Errorf("got %v", err)
	}
	elsewhere.expectRequests(t, 0)
}

func BenchmarkResolve(b *testing.B) {
	r := newRig(b, dbtest.SQLite(b))
	_, err := r.Assets.SaveAsset(b.Context(), r.admin, r.folder.Key, "",
		change.To(asset.Draft{Spec: asset.Spec{Name: "Key", Value: "asset-value"}}))
	check(b, err)
	for name, target := range map[string]*Target{
		"headers": r.target("", Header{"X-Api-Key", "static-key"}),
		"asset":   r.target("", Header{secret.Authorization, "Bearer %ASSETS/Key%"}),
		"oauth":   r.oauth(connection.ClientCredentials, newFakeProvider(b)),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			req := &http.Request{Header: http.Header{}}
			for b.Loop() {
				creds, err := r.resolveAsAdmin(b.Context(), target)
				if err != nil {
					b.Fatal(err)
				}
				creds.Apply(req)
			}
		})
	}
}

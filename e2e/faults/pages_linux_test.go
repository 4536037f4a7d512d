package faults

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"portico/e2e/fixtures"
	"portico/e2e/harness"
)

// Most of these callers have no credential, so anyone could be one.
func TestSlowCallersOfOtherRoutesAreCutOff(t *testing.T) {
	t.Parallel()
	const each = 12
	p := harness.Start(t, harness.Config{Args: []string{"--metrics-addr=127.0.0.1:0", "--caller-timeout=3s"}})
	folder := p.Admin.Folder()
	files := metricOf(t, p, "process_open_fds")

	for range each {
		for _, path := range []string{"/identity_/connect/token", "/relay_/connect", "/nowhere", "/default/default/api/v1/folders"} {
			go beginRawCall(p.Admin, p.URL+path, "Content-Length: 100000").drip()
		}
		// Together the replies are more than the sockets hold, and none is read.
		deaf := dialRaw(p.Admin)
		fmt.Fprint(deaf, strings.Repeat("GET /openapi.json HTTP/1.1\r\nHost: portico\r\n\r\n", 100))
	}
	// The time that Portico itself takes is not held against a caller.
	slow := harness.NewUpstream(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(4 * time.Second)
		harness.WriteJSON(w, `{"name":"Slow","url":"http://`+r.Host+`"}`)
	})
	p.Admin.Create(folder+"/agents", harness.JSON{"slug": "slow", "cardUrl": slow.URL + "/card"})
	// The slack is for pools, and is less than one leak for each caller of one kind.
	harness.Eventually(t, "their sockets to be closed", func() bool { return metricOf(t, p, "process_open_fds") < files+each })
}

func TestLargeFormsAndAPIBodiesTakeTurns(t *testing.T) {
	const requests, size, most = 50, 7 << 20, 384 << 20
	if harness.Race {
		t.Skip("the race detector multiplies memory")
	}
	t.Parallel()
	p := harness.Start(t, harness.Config{Args: []string{"--caller-timeout=5m"}})
	user, filler := p.User("", ""), strings.Repeat("x", size)
	object, form := `{"name":"`+filler+`"}`, "csrf="+user.Console.CSRF+"&name="+filler
	browser := *harness.HTTP
	browser.Jar = user.Console.Jar
	idle := p.PeakResident()

	var load sync.WaitGroup
	for range requests {
		for client, request := range map[*http.Client]*http.Request{
			harness.HTTP: user.Request("POST", "/tokens", object),
			&browser:     user.Request("POST", p.URL+fixtures.TokensPage, form, "Content-Type", "application/x-www-form-urlencoded"),
		} {
			load.Go(func() {
				response, err := client.Do(request)
				if err != nil {
					t.Error(err)
					return
				}
				defer response.Body.Close()
				if response.StatusCode != http.StatusUnprocessableEntity {
					t.Errorf("%s answered %s, and not that the name is too long", request.URL.Path, response.Status)
				}
			})
		}
	}
	p.Admin.Folder()
	load.Wait()
	if grown := p.PeakResident() - idle; grown > most {
		t.Errorf("memory grew by %d MiB", grown>>20)
	} else {
		t.Logf("memory grew by %d MiB", grown>>20)
	}
}

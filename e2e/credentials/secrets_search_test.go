package credentials

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"portico/e2e/harness"
)

// secretForms are the ways in which a secret could be written. Inside a longer
// base64 text it has one of three spellings, by its offset.
func secretForms(secret string) []string {
	forms := []string{secret, hex.EncodeToString([]byte(secret))}
	for offset := range 3 {
		whole := secret[offset:]
		whole = whole[:len(whole)/3*3]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole)), base64.URLEncoding.EncodeToString([]byte(whole)))
	}
	return forms
}

// leaks names the planted secrets that a text holds, each with what surrounds it.
func (s *secretSweep) leaks(text string) (found []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, forms := range s.planted {
		for _, form := range forms {
			if at := strings.Index(text, form); at >= 0 {
				found = append(found, name+" in …"+text[max(0, at-120):at+len(form)])
				break
			}
		}
	}
	return found
}

func (s *secretSweep) search(where, text string) {
	s.T.Helper()
	for _, leak := range s.leaks(text) {
		s.T.Errorf("%s shows the %q", where, leak)
	}
}

// seen searches a reply, and passes it on.
func (s *secretSweep) seen(where string, reply harness.Reply) harness.Reply {
	s.T.Helper()
	var text strings.Builder
	harness.Check(s.T, reply.Header.Write(&text))
	s.search(where, text.String()+reply.Body)
	return reply
}

// searchAPI reads every GET route that the OpenAPI document has, for every object.
func (s *secretSweep) searchAPI() {
	var reached []string
	for pattern, methods := range s.seen("the OpenAPI document", s.user.Get(s.URL+"/openapi.json")).At("paths").Map() {
		route := strings.TrimPrefix(pattern, "/{org}/{tenant}/api/v1")
		if !methods.Get("get").Exists() {
			continue
		}
		query := ""
		if methods.Get(`get.parameters.#(name=="limit")`).Exists() {
			query = "?limit=500"
		}
		for _, path := range s.expand(route) {
			if s.seen("GET "+path, s.user.Get(path+query)).Status == http.StatusOK {
				reached = append(reached, route)
			}
		}
	}
	s.seen("the audit log as CSV", s.user.Get("/audit/export?format=csv")).OK()
	s.requireReached(reached, "/connections/{id}", "/assets/{id}", "/agents/{slug}", "/user-configs/{principalId}", "/deployments/{number}",
		"/traces/{callId}/content", "/audit/{id}", "/audit/export", "/apps/{id}", "/tokens/{id}", "/relays/{id}", "/sign-ins")
}

// expand fills in each parameter of a route from the list that it belongs to.
func (s *secretSweep) expand(route string) (paths []string) {
	collection, rest, found := strings.Cut(route, "/{")
	if !found {
		return []string{route}
	}
	parameter, rest, _ := strings.Cut(rest, "}")
	for _, value := range s.user.Get(collection + "?limit=500").At("items.#." + parameter).Array() {
		paths = append(paths, s.expand(collection+"/"+value.String()+rest)...)
	}
	return paths
}

var secretLinks = regexp.MustCompile(`(?:href|hx-get)="(/default/default/console[^"#]*)`)

// searchConsole follows every link, and for each page a few of its queries.
func (s *secretSweep) searchConsole() {
	const queriesPerPage = 3
	queue, visits := []string{s.Page(s.Folder + "/agents")}, map[string]int{}
	var reached []string
	for i := 0; i < len(queue); i++ {
		page := s.seen("the page "+queue[i], s.user.Console.Get(queue[i]))
		if page.Status == http.StatusOK {
			reached = append(reached, queue[i])
		}
		for _, match := range secretLinks.FindAllStringSubmatch(page.Body, -1) {
			link := html.UnescapeString(match[1])
			if path, _, _ := strings.Cut(link, "?"); visits[path] < queriesPerPage && !slices.Contains(queue, link) {
				visits[path]++
				queue = append(queue, link)
			}
		}
	}
	s.requireReached(reached, s.agents[0].Path+"/edit", "/connections/"+s.connections[0], "/assets/", "/hosted-agents/", "/user-configs",
		"/my-connections", "/traces/", "/audit/", "/tokens", "/admin/apps/", "/admin/relays/", "/admin/users/")
}

// requireReached keeps a search that went nowhere from passing.
func (s *secretSweep) requireReached(reached []string, wanted ...string) {
	s.T.Helper()
	for _, part := range wanted {
		if !slices.ContainsFunc(reached, func(path string) bool { return strings.Contains(path, part) }) {
			s.T.Errorf("the search never reached %s", part)
		}
	}
}

func (s *secretSweep) searchFiles(dir string) {
	s.T.Helper()
	folder := os.DirFS(dir)
	names, err := fs.Glob(folder, "*.db*")
	if err != nil || len(names) == 0 {
		s.T.Fatalf("%s holds no database (%v)", dir, err)
	}
	for _, name := range names {
		content, err := fs.ReadFile(folder, name)
		harness.Check(s.T, err)
		s.search("the file "+name, string(content))
	}
}

// searchSpans reads what was exported over OTLP, whose strings are not escaped.
func (s *secretSweep) searchSpans(collector *harness.Upstream) {
	s.T.Helper()
	var exported strings.Builder
	for _, export := range collector.Received() {
		exported.WriteString(export.Body)
	}
	if !strings.Contains(exported.String(), s.agents[0].Slug) {
		s.T.Error("no span of a call was exported")
	}
	s.search("the exported spans", exported.String())
}

// searchCommand runs the program, and searches what it prints.
func (s *secretSweep) searchCommand(args ...string) {
	s.T.Helper()
	output, err := harness.Run(s.T, s.Environment(), args...)
	if err != nil {
		s.T.Fatalf("portico %s: %v\n%s", args[0], err, output)
	}
	s.search("portico "+args[0], output)
}

func TestTheSecretSearchSeesThroughEncodings(t *testing.T) {
	s := &secretSweep{planted: map[string][]string{}}
	secret := s.plant("example")
	for _, prefix := range []string{"", "a", "ab"} {
		for _, encode := range []func([]byte) string{base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString, hex.EncodeToString} {
			if text := encode([]byte(prefix + secret)); len(s.leaks(text)) != 1 {
				t.Errorf("the secret was not found in %s", text)
			}
		}
	}
}

package access

import (
	"regexp"
	"strings"
	"testing"

	"portico/e2e/browser"
	"portico/e2e/harness"
)

const crawlRoot = "/default/default/console"

var (
	crawlLink = regexp.MustCompile(`<a [^>]*href="` + crawlRoot + `([^"?#]*)`)
	// crawlID matches a path segment that is an id, or a name made up by guardedScene.
	crawlID = regexp.MustCompile(`thing-\w+|[^/]*\d[^/]*`)
)

// crawlConsole follows the links that a user is shown, none of which may be
// refused. It gives one page of each kind, by its path with a * for each id.
func crawlConsole(user *harness.User, start string) map[string]string {
	pages := map[string]string{}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		kind := crawlID.ReplaceAllString(queue[0], "*")
		if _, seen := pages[kind]; seen {
			continue
		}
		pages[kind] = queue[0]
		reply := user.Console.Get(crawlRoot + queue[0])
		if reply.Status >= 400 {
			user.T.Errorf("a link leads to %s, which answers %d", queue[0], reply.Status)
		}
		for _, link := range crawlLink.FindAllStringSubmatch(reply.Body, -1) {
			queue = append(queue, link[1])
		}
	}
	return pages
}

func TestBrowserAuditsThePagesThatNoJourneyOpens(t *testing.T) {
	t.Parallel()
	s := newGuardedScene(t)
	s.fill("{hosted}{connection}{asset}{member}{group}{relay}{role}{tenant}{user}")
	for _, role := range []string{"member", "automation-user", "automation-developer", "folder-administrator"} {
		crawlConsole(s.p.User(s.folder, role), s.folder+"/hosted-agents")
	}

	admin := s.p.Administrator()
	pages := crawlConsole(admin, s.folder+"/agents")
	b := browser.SignedIn(t, admin, "/admin/tenants/new")
	for _, kind := range []string{
		"/admin/users/*/edit", "/admin/apps/*/edit", "/admin/folders/*/edit", "/admin/roles/*/edit", "/admin/tenants/*/edit",
		"/admin/issuers/*/edit", "/admin/relays/*/edit", "/folders/*/assets/*", "/folders/*/hosted-agents/*/edit",
	} {
		page, linked := pages[kind]
		if !linked {
			t.Fatalf("no link leads to %s; the crawl found %v", kind, pages)
		}
		b.Go(admin.Origin + crawlRoot + page).Shot(strings.NewReplacer("/*", "", "/", "-").Replace(kind[1:]))
	}
}

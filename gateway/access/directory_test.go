package access_test

import (
	"context"
	"reflect"
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
	"portico/gateway/access/directory"
	"portico/gateway/change"
	"portico/gateway/fault"
)

func TestTwoSpellingsOfOneNameConflict(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		ctx := t.Context()
		for kind, save := range map[string]func(handle, name string) (string, error){
			"folder": func(key, name string) (string, error) {
				folder, err := s.SaveFolder(ctx, admin, key, named[directory.FolderSpec](name))
				return folder.Key, err
			},
			"user": func(id, name string) (string, error) {
				user, err := s.SaveUser(ctx, admin, id, named[directory.UserSpec](name))
				return user.ID, err
			},
			"app": func(id, name string) (string, error) {
				app, err := s.SaveApp(ctx, admin, id, named[directory.AppSpec](name))
				return app.ID, err
			},
		} {
			other := must(save("", "other"))
			for _, pair := range [][2]string{{"caf\u00e9", " CAFE\u0301"}, {"straße", "STRASSE"}, {"masse", "Maße"}} {
				own := must(save("", pair[0]))
				for _, handle := range []string{"", other} {
					if _, err := save(handle, pair[1]); !fault.Is(err, fault.Conflict) {
						t.Errorf("%s %q beside %q: %v", kind, pair[1], pair[0], err)
					}
				}
				must(save(own, pair[1]))
			}
			if _, err := save("", "a\u202eb"); !fault.Is(err, fault.InvalidInput) {
				t.Errorf("%s with a right-to-left override: %v", kind, err)
			}
		}
	})
}

func TestStoredNamesMayStay(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		must(s.SaveFolder(t.Context(), admin, "", named[directory.FolderSpec]("strasse")))
		twin := access.Folder{ID: db.NewID(), TenantID: admin.Tenant.ID, Key: db.NewID(), Name: "straße"}
		must(0, store.Create(t.Context(), twin))
		edit := change.To(directory.FolderSpec{Name: twin.Name, PublicOnly: true})
		if folder, err := s.SaveFolder(t.Context(), admin, twin.Key, edit); err != nil || !folder.PublicOnly {
			t.Errorf("got %+v, %v", folder, err)
		}
	})
}

// checkPlan makes a plan twice, which would conflict if planning stored, then stores it and plans the same again.
func checkPlan[T any](t *testing.T, s services, handle func(T) string, plan func(string) (change.Plan[T], error)) T {
	t.Helper()
	must(plan(""))
	first := must(plan(""))
	must(change.Commit(t.Context(), s.Hub, change.Operator, func(context.Context) (change.Plan[T], error) { return first, nil }))
	if again := must(plan(handle(first.Result))); first.Unchanged || !again.Unchanged {
		t.Errorf("%s: unchanged was %v, then %v", first.Entry.Action, first.Unchanged, again.Unchanged)
	}
	return first.Result
}

func TestPlansStoreNothingAndKnowWhatIsUnchanged(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		ctx := t.Context()
		user := checkPlan(t, s, func(u directory.User) string { return u.ID }, func(id string) (change.Plan[directory.User], error) {
			return s.PlanUser(ctx, admin, id, named[directory.UserSpec](" Ada"))
		})
		must(store.FindWorkspace(ctx, user.ID))
		checkPlan(t, s, func(a directory.App) string { return a.ID }, func(id string) (change.Plan[directory.App], error) {
			return s.PlanApp(ctx, admin, id, named[directory.AppSpec]("Caller "))
		})
		checkPlan(t, s, func(r directory.Role) string { return r.Name }, func(name string) (change.Plan[directory.Role], error) {
			return s.PlanRole(ctx, admin, name, change.To(directory.RoleSpec{Name: "Reader", Permissions: []string{"agents.view"}}))
		})
		folder := checkPlan(t, s, func(f access.Folder) string { return f.Key }, func(key string) (change.Plan[access.Folder], error) {
			return s.PlanFolder(ctx, admin, key, change.To(directory.FolderSpec{Name: "Team"}))
		})
		checkPlan(t, s, func(directory.Member) string { return "" }, func(string) (change.Plan[directory.Member], error) {
			return s.PlanMember(ctx, admin, folder.Key, user.ID, directory.MemberSpec{Role: "READER"})
		})
		group := change.To(directory.GroupSpec{Name: "staff", Role: "reader"})
		checkPlan(t, s, func(g directory.Group) string { return g.ID }, func(id string) (change.Plan[directory.Group], error) {
			return s.PlanGroup(ctx, admin, folder.Key, id, group)
		})
		_, secondRole := s.PlanRole(ctx, admin, "", named[directory.RoleSpec]("reader"))
		_, secondGroup := s.PlanGroup(ctx, admin, folder.Key, "", group)
		if !fault.Is(secondRole, fault.Conflict) || !fault.Is(secondGroup, fault.Conflict) {
			t.Errorf("planning duplicates gave %v and %v", secondRole, secondGroup)
		}
	})
}

// checkPaging deletes each item as soon as a page of one has shown it.
func checkPaging[T any](t *testing.T, list func(change.Page) (change.List[T], error), remove func(T) error) {
	t.Helper()
	if _, err := list(change.Page{Cursor: "b"}); !fault.Is(err, fault.InvalidInput) {
		t.Errorf("%T: a made-up cursor gave %v", list, err)
	}
	want := must(list(change.Page{})).Items
	var seen []T
	for page := (change.Page{Limit: 1}); len(seen) <= len(want); {
		stretch := must(list(page))
		seen = append(seen, stretch.Items...)
		_ = remove(stretch.Items[0]) // A built-in role stays, so that starting over would show.
		if page.Cursor = stretch.Next; page.Cursor == "" {
			break
		}
	}
	if len(want) < 3 || !reflect.DeepEqual(seen, want) {
		t.Errorf("paging gave %+v, want %+v", seen, want)
	}
}

func TestListsGoOnAfterADeletedItem(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, store *db.DB) {
		s, admin := start(t, store)
		ctx := t.Context()
		key := must(s.SaveFolder(ctx, admin, "", named[directory.FolderSpec]("Team"))).Key
		for _, name := range []string{"a", "b", "c", "d"} {
			must(s.SaveRole(ctx, admin, "", named[directory.RoleSpec](name)))
			must(s.SaveGroup(ctx, admin, key, "", change.To(directory.GroupSpec{Name: name, Role: access.RoleMember})))
			must(s.CreateToken(ctx, admin, named[directory.TokenSpec](name)))
			must(0, store.Create(ctx, db.Issuer{ID: db.NewID(), TenantID: admin.Tenant.ID, Audience: name}))
		}
		// Each list keeps its first item.
		unless := func(first bool, remove func() error) error {
			if first {
				return nil
			}
			return remove()
		}
		checkPaging(t, func(page change.Page) (change.List[directory.Role], error) { return s.ListRoles(ctx, admin, page) },
			func(r directory.Role) error { return s.DeleteRole(ctx, admin, r.Name) })
		checkPaging(t, func(page change.Page) (change.List[directory.Group], error) {
			return s.ListGroups(ctx, admin, key, page)
		},
			func(g directory.Group) error {
				return unless(g.Name == "a", func() error { return s.DeleteGroup(ctx, admin, key, g.ID) })
			})
		checkPaging(t, func(page change.Page) (change.List[directory.Issuer], error) { return s.ListIssuers(ctx, admin, page) },
			func(i directory.Issuer) error {
				return unless(i.Audience == "a", func() error { return s.DeleteIssuer(ctx, admin, i.ID) })
			})
		checkPaging(t, func(page change.Page) (change.List[directory.Token], error) {
			return s.ListTokens(ctx, admin, directory.TokenSearch{Page: page})
		}, func(token directory.Token) error {
			return unless(token.Name == "d", func() error { return s.DeleteToken(ctx, admin, token.ID) })
		})
	})
}

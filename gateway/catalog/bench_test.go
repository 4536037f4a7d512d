package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"portico/db"
	"portico/db/dbtest"
	"portico/gateway/access"
	"portico/gateway/change"
)

const benchCard = `{"name":"Agent","url":"https://agents.example/%[1]d","skills":[
	{"name":"Refund order %[1]d","description":"Returns the money for an order, after checking the café's policy.",
		"tags":["money","orders"],"examples":["Refund order 42, which arrived broken"]},
	{"name":"Explain invoice","description":"Goes through an invoice line by line, with taxes and discounts."}]}`

func storeAgents(ctx context.Context, store *db.DB, count int) error {
	err := store.Create(ctx, db.Tenant{ID: "t", Name: "t"})
	for i := 0; i < count && err == nil; i++ {
		folder, slug := fmt.Sprint("f", i/100), fmt.Sprint("agent-", i)
		if i%100 == 0 {
			err = store.Create(ctx, db.Folder{ID: folder, TenantID: "t", Key: folder, Name: folder})
		}
		settings := fmt.Appendf(nil, `{"listed":true,"owner":"Team %d","labels":["finance","region %d"]}`, i/100, i%20)
		err = errors.Join(err, store.CreateAgent(ctx, db.Agent{
			ID: db.NewID(), FolderID: folder, Slug: slug, Name: fmt.Sprint("Billing ", i), Active: true,
			Description: "Answers questions about invoices, payments and refunds for the customers of one region.",
			Settings:    db.JSON[json.RawMessage]{V: settings}, Card: fmt.Sprintf(benchCard, i), Sealed: []byte{},
		}))
	}
	return err
}

// BenchmarkSearch has 10,000 agents that all match, which is the most work. The aim is 100 ms.
func BenchmarkSearch(b *testing.B) {
	const agents = 10_000
	ctx, store := b.Context(), dbtest.SQLite(b)
	hub := change.NewHub(store)
	check := func(b *testing.B, err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	check(b, hub.Together(ctx, func(ctx context.Context) error { return storeAgents(ctx, store, agents) }))
	noRequests := func(context.Context, *access.Principal) (map[string]bool, error) { return map[string]bool{}, nil }
	deps := Deps{DB: store, Hub: hub, Access: &access.Service{}, Requested: noRequests}
	search := func(b *testing.B, s *Service) {
		b.Helper()
		viewer := &access.Principal{Tenant: access.Tenant{ID: "t"}}
		found, err := s.Search(ctx, viewer, Query{Text: "refund a broken cafe order"})
		if err != nil || found.Total != agents {
			b.Fatalf("found %d: %v", found.Total, err)
		}
	}
	s := New(deps)
	search(b, s)
	b.Run("from memory", func(b *testing.B) {
		for b.Loop() {
			search(b, s)
		}
	})
	b.Run("first after an edit", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			edited, err := store.FindAgent(ctx, "f0", "agent-0")
			edited.UpdatedAt = db.Now()
			check(b, err)
			check(b, hub.Together(ctx, func(ctx context.Context) error { return store.UpdateAgent(ctx, edited) }))
			b.StartTimer()
			search(b, s)
		}
	})
	b.Run("reading every card, as at start", func(b *testing.B) {
		for b.Loop() {
			search(b, New(deps))
		}
	})
}

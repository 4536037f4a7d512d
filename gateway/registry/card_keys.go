package registry

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/go-jose/go-jose/v4"

	"portico/db"
	"portico/gateway/access"
	"portico/gateway/card"
	"portico/gateway/credential"
	"portico/gateway/each"
	"portico/gateway/egress"
	"portico/gateway/fault"
	"portico/gateway/status"
)

// UnverifiedSuffix ends the key of the trouble of a card that does not verify.
const UnverifiedSuffix = "/signature"

// fetchedKeys are what a cardKeys URL gave.
type fetchedKeys struct {
	from card.Keys
	keys []jose.JSONWebKey
}

// fetchKeys gets an agent's cardKeys, if they are a URL. The request takes the
// agent's route, and none of its credentials. Call it outside any transaction.
func (s *Service) fetchKeys(ctx context.Context, r record) (fetched fetchedKeys, err error) {
	if fetched.from = r.settings.CardKeys; !fetched.from.IsURL() {
		return fetched, nil
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	body, err := s.download(ctx, credential.RouteFrom(r.folder, r.row.RelayID, r.settings.CAPEM), string(fetched.from))
	if err != nil {
		return fetched, fault.Invalid("cardKeys", "The keys could not be fetched. %s", explain(err))
	}
	if fetched.keys, err = card.ParseKeys(body); err != nil {
		return fetched, fault.Invalid("cardKeys", "The keys' URL gave no usable keys. %s", sentence(err))
	}
	return fetched, nil
}

func (s *Service) download(ctx context.Context, route egress.Route, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(egress.AsRead(ctx), http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := s.Egress.Client(route).Do(request)
	if err != nil {
		return nil, egress.Explain(err)
	}
	defer response.Body.Close()
	if code := response.StatusCode; code != http.StatusOK {
		return nil, fault.New(fault.AgentBadResponse, "Their URL answered %d %s.", code, http.StatusText(code))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, card.MaxKeysSize+1))
	if err != nil {
		return nil, egress.Explain(err)
	}
	return body, nil
}

// needsVerifying spares an edit that changes neither the card nor the keys.
func (d *draft) needsVerifying() bool {
	keys := d.next.settings.CardKeys
	return keys != "" && (d.source.kind != "" || keys != d.stored.settings.CardKeys)
}

// keysFor fetches the keys that a draft's card will be verified against, if it will be.
func (s *Service) keysFor(ctx context.Context, d draft) (fetchedKeys, error) {
	if !d.needsVerifying() {
		return fetchedKeys{}, nil
	}
	return s.fetchKeys(ctx, d.next)
}

// verifyPublished checks a card that an agent has just published. Call it outside any transaction.
func (s *Service) verifyPublished(ctx context.Context, r record, published *card.Card) error {
	keys, err := s.fetchKeys(ctx, r)
	if err != nil {
		return err
	}
	return r.verify(published, keys, "The stored card stays.")
}

// checkSignature refuses a draft whose card does not verify.
func (d *draft) checkSignature(fetched fetchedKeys) error {
	switch {
	case !d.needsVerifying():
		return nil
	case d.source.kind == "" && d.next.row.CardURL != "":
		return d.next.verify(d.next.card, fetched, "This is the stored card: if the agent has published a newer one, "+
			"refresh that first, with the old and the new key both listed.")
	}
	return d.next.verify(d.next.card, fetched, "Check the keys with the agent's owner.")
}

// verify checks a card against the agent's cardKeys, if it has any. advice ends a refusal.
func (r record) verify(published *card.Card, fetched fetchedKeys, advice string) (err error) {
	keys := fetched.keys
	switch wanted := r.settings.CardKeys; {
	case wanted == "":
		return nil
	case !wanted.IsURL():
		keys, err = card.ParseKeys([]byte(wanted))
	case wanted != fetched.from:
		return fault.New(fault.Conflict, "The agent's cardKeys were changed meanwhile. Try again.")
	}
	if err == nil {
		err = published.Verify(keys)
	}
	if err != nil {
		return fault.Invalid("cardKeys", "The card does not verify against cardKeys: %s. %s", err, advice)
	}
	return nil
}

// examineSignature is the part of a health check that verifies the published card, or
// the stored one of an agent that publishes none.
func (s *Service) examineSignature(ctx context.Context, r record, published *card.Card) error {
	if r.settings.CardKeys == "" {
		return nil
	}
	// The reason is told to more people than may see addresses, so it leaves out why a request failed.
	reason := "Its card cannot be verified, because its cardKeys URL gives no keys."
	if keys, err := s.fetchKeys(ctx, r); err == nil {
		if err = r.verify(published, keys, "The stored card stays."); err == nil {
			return s.DB.ClearCardUnverified(ctx, r.row.ID)
		}
		reason = fault.From(err).Message
	}
	return s.DB.SetCardUnverified(ctx, r.row.ID, r.row.Revision, reason)
}

// forgetUnverified ends the trouble once the keys are others, or a new card has verified.
func (s *Service) forgetUnverified(ctx context.Context, stored, next record) error {
	was, is := stored.settings.CardKeys, next.settings.CardKeys
	if was == "" || was == is && stored.row.Card == next.row.Card && stored.row.CardV1 == next.row.CardV1 {
		return nil
	}
	return s.DB.ClearCardUnverified(ctx, stored.row.ID)
}

// SignatureTroubles lists a tenant's active agents whose card did not verify at the last health check.
func (s *Service) SignatureTroubles(ctx context.Context, tenantID string) ([]status.Trouble, error) {
	rows, listErr := s.DB.ListUnverifiedCards(ctx, tenantID)
	troubles, err := each.Try(rows, func(row db.UnverifiedCard) (status.Trouble, error) {
		folder, err := s.Access.FolderByID(ctx, row.FolderID)
		if err != nil {
			return status.Trouble{}, err
		}
		return status.Trouble{
			Key: "agent/" + row.AgentID + UnverifiedSuffix, Name: "Agent " + row.Name, Problem: row.Reason,
			Page: "/folders/" + folder.Key + "/agents/" + row.Slug, Folder: folder, Needs: access.AgentsView,
			Status: status.Status{Kind: status.Agent, State: status.Drifted, Since: row.Since.Time},
		}, nil
	})
	return troubles, errors.Join(listErr, err)
}

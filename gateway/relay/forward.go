package relay

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"portico/db"
	"portico/gateway/fault"
	"portico/gateway/relay/tunnel"
	"portico/gateway/socket"
)

// A replica uses another's client by opening a link to it at forwardPath. The
// holder serves that link as a client would, but dials through the real client.
const (
	forwardPath           = "/relay_/forward/"
	replicaConnectTimeout = 3 * time.Second
)

func (s *Service) serveReplica(w http.ResponseWriter, r *http.Request) {
	if !validTicket(s.ticketKey, bearerOf(r), r.PathValue("client"), time.Now()) {
		refuse(w, fault.New(fault.Unauthenticated, "This route is for the replicas of this installation, whose clocks must agree."))
		return
	}
	client := s.held.find(r.PathValue("client"))
	if client == nil {
		refuse(w, fault.New(fault.NotFound, "This replica does not hold that client."))
		return
	}
	link, err := tunnel.Accept(w, r)
	if err != nil {
		return
	}
	go func() {
		select {
		case <-client.link.Done():
			link.Close()
		case <-link.Done():
		}
	}()
	defer context.AfterFunc(client.draining, link.AnnounceDrain)()
	link.Serve(context.WithoutCancel(r.Context()), &s.forwarded, client.dial)
}

// ownURL is --replica-url, or else the address on which a client's request
// arrived: what the load balancer can reach, its neighbours usually can too.
func (s *Service) ownURL(r *http.Request) string {
	if s.replicaURL != nil {
		return s.replicaURL.String()
	}
	own := *s.Listening
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok {
		own.Host = local.String()
	}
	return own.String()
}

// forwardingDialers lead to the clients of other replicas.
func (s *Service) forwardingDialers(ctx context.Context, relayID string) (dialers, error) {
	rows, err := s.DB.ListRelayClients(ctx, relayID, staleBefore())
	shuffle(rows)
	var found dialers
	for _, row := range rows {
		if row.ReplicaID == s.Hub.ReplicaID() {
			continue
		}
		_, toldSo := s.drainingForwards.Load(row.ID)
		found.add(row.Status.V.Draining || toldSo, func(ctx context.Context, address string) (net.Conn, error) {
			link, err := s.forwardLink(row)
			if err != nil {
				return nil, err
			}
			return link.Dial(ctx, address)
		})
	}
	return found, err
}

// forwardLink gives the one link to the replica that holds a client, opening it if need be.
func (s *Service) forwardLink(client db.RelayClient) (*tunnel.Link, error) {
	open, _ := s.forwards.LoadOrStore(client.ID, sync.OnceValues(func() (*tunnel.Link, error) {
		link, err := s.connectReplica(client)
		if err != nil {
			s.forwards.Delete(client.ID)
			if socket.Exhausted(err) {
				return nil, socket.ErrFull.Because(err)
			}
			// The cause is flattened, since a timeout here is no timeout of the agent.
			return nil, errors.New("replica " + client.ReplicaURL + " holds a client but is out of reach; check its --replica-url: " + err.Error())
		}
		link.AskOnly()
		go s.watchForward(client.ID, link)
		return link, nil
	}))
	return open.(func() (*tunnel.Link, error))()
}

func (s *Service) watchForward(clientID string, link *tunnel.Link) {
	select {
	case <-link.Draining().Done():
		s.drainingForwards.Store(clientID, true)
		defer s.drainingForwards.Delete(clientID)
		<-link.Done()
	case <-link.Done():
	}
	s.forwards.Delete(clientID)
}

func (s *Service) connectReplica(client db.RelayClient) (*tunnel.Link, error) {
	replica, replicaErr := url.Parse(client.ReplicaURL)
	public, publicErr := url.Parse(s.Access.Site.PublicURL)
	if err := errors.Join(replicaErr, publicErr); err != nil {
		return nil, fmt.Errorf("read its address: %w", err)
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: s.replicaRoots}
	if net.ParseIP(replica.Hostname()) != nil {
		config.ServerName = public.Hostname() // replicas serve the public name's certificate
	}
	// Other calls wait for this link too, so it does not end with the first of them.
	ctx, cancel := context.WithTimeout(context.Background(), replicaConnectTimeout)
	defer cancel()
	return tunnel.Connect(ctx, &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
		replica.JoinPath(forwardPath, client.ID).String(),
		http.Header{"Authorization": {"Bearer " + newTicket(s.ticketKey, client.ID, time.Now())}})
}

package main

import (
	"context"
	"net"
	"net/url"

	"golang.org/x/sync/errgroup"

	"portico/db"
	"portico/gateway"
	"portico/gateway/access"
	"portico/gateway/access/authserver"
	"portico/gateway/access/directory"
	"portico/gateway/access/idp"
	"portico/gateway/access/signin"
	"portico/gateway/agent"
	"portico/gateway/alert"
	"portico/gateway/alert/source"
	"portico/gateway/catalog"
	"portico/gateway/change"
	"portico/gateway/credential"
	"portico/gateway/door"
	"portico/gateway/egress"
	"portico/gateway/grant"
	"portico/gateway/guardrail"
	"portico/gateway/hosted"
	"portico/gateway/hosted/conversation"
	"portico/gateway/manifest"
	"portico/gateway/outbox"
	"portico/gateway/ownership"
	"portico/gateway/pipeline"
	"portico/gateway/policy"
	"portico/gateway/push"
	"portico/gateway/registry"
	"portico/gateway/relay"
	"portico/gateway/remote"
	"portico/gateway/signing"
	"portico/gateway/status"
	"portico/gateway/task"
	"portico/gateway/task/ledger"
	"portico/gateway/trace"
)

// app is every service of one running Portico.
type app struct {
	gateway.Services
	store     *db.DB
	egress    *egress.Service
	ownership *ownership.Service
	outbox    *outbox.Service
}

// assemble builds the services, each after those that it uses.
func (c *serveCommand) assemble(store *db.DB, listening, public *url.URL) (*app, error) {
	a, hub := &app{store: store}, change.NewHub(store)
	a.Hub, a.Version = hub, currentVersion()
	a.Site = access.Site{PublicURL: public.String(), Org: c.Org, PublicGRPC: c.PublicGRPC}
	a.CallerTimeout, a.Status = c.Pipeline.CallerTimeout, status.NewBoard(store, hub)
	var err error
	if a.egress, err = egress.New(c.Egress, egress.Deps{
		InstallationID: store.InstallationID(),
		Self:           []*url.URL{public, listening},
		DialRelay: func(ctx context.Context, relayID, folderID, address string) (net.Conn, error) {
			return a.Relay.Dial(ctx, relayID, folderID, address)
		},
	}); err != nil {
		return nil, err
	}
	a.outbox = outbox.New(store, hub, a.egress)
	if a.Access, err = access.New(c.Access, access.Deps{
		DB: store, Hub: hub, Site: a.Site, OperatorClient: a.egress.OperatorClient(), GuardedClient: a.egress.Client(egress.Route{}),
		ProvisionUser: func(ctx context.Context, identity idp.Identity) (db.Principal, error) {
			return a.Directory.ProvisionUser(ctx, identity)
		},
	}); err != nil {
		return nil, err
	}
	a.Directory = directory.New(a.Access)
	a.Grants = grant.New(grant.Deps{DB: store, Hub: hub, Access: a.Access, Directory: a.Directory, Find: a.FindAgent})
	a.Catalog = catalog.New(catalog.Deps{DB: store, Hub: hub, Access: a.Access, Requested: a.Grants.Requested})
	if a.Signing, err = signing.New(c.Signing, signing.Deps{
		DB: store, Hub: hub, Site: a.Site, Agents: a.Catalog.IDs,
	}); err != nil {
		return nil, err
	}
	a.SignIn = signin.New(a.Directory)
	if a.AuthServer, err = authserver.New(c.AuthServer, authserver.Deps{
		SignIn: a.SignIn, Catalog: a.Catalog, PublicClient: a.egress.Client(egress.Route{PublicOnly: true}),
		OperatorClient: a.egress.OperatorClient(),
	}); err != nil {
		return nil, err
	}
	if a.Trace, err = trace.New(c.Trace, trace.Deps{
		DB: store, Hub: hub, Access: a.Access, Version: a.Version,
		Roots: a.egress.Roots(), ProxyFor: a.egress.ProxyFor,
	}); err != nil {
		return nil, err
	}
	tasks := ledger.New(store, hub, c.Ownership.TaskRetention)
	if a.ownership, err = ownership.New(c.Ownership, ownership.Deps{
		DB: store, Hub: hub, FlushRecords: tasks.Flush,
	}); err != nil {
		return nil, err
	}
	if a.Relay, err = relay.New(c.Relay, relay.Deps{
		DB: store, Hub: hub, Access: a.Access, Status: a.Status, Listening: listening, CAFile: c.Egress.CAFile,
	}); err != nil {
		return nil, err
	}
	if a.Credential, err = credential.New(c.Credential, credential.Deps{
		DB: store, Hub: hub, Access: a.Access, Status: a.Status, Egress: a.egress, Relay: a.Relay, Signing: a.Signing,
	}); err != nil {
		return nil, err
	}
	a.Guardrail = &guardrail.Service{Access: a.Access, Status: a.Status, Credential: a.Credential}
	a.Policy = policy.New(a.SignIn, a.Guardrail)
	if a.Registry, err = registry.New(c.Registry, registry.Deps{
		DB: store, Hub: hub, Access: a.Access, Status: a.Status, Credential: a.Credential, Egress: a.egress, Guardrail: a.Guardrail, Relay: a.Relay,
		Remote: &remote.Service{Credential: a.Credential, Egress: a.egress, Ownership: a.ownership, Signing: a.Signing, PublicGRPC: c.PublicGRPC},
	}); err != nil {
		return nil, err
	}
	if a.Pipeline, err = pipeline.New(c.Pipeline, pipeline.Deps{
		Hub: hub, Access: a.Access, Egress: a.egress, Find: a.FindAgent, Record: a.Trace.Record, Tasks: tasks,
		FindPublic: gateway.NewPublicCards(store, hub, &a.Services).Find, Signing: a.Signing,
		AdmitPush: func(ctx context.Context, to *agent.Agent, call *agent.Call) (agent.Exchange, error) {
			return a.Push.Admit(ctx, to, call)
		},
	}); err != nil {
		return nil, err
	}
	a.Push = push.New(push.Deps{
		DB: store, Hub: hub, Access: a.Access, Agents: a.Catalog.IDs, Egress: a.egress, Outbox: a.outbox,
		Pipeline: a.Pipeline, Ledger: tasks, Find: a.FindAgent, Record: a.Trace.Record, Public: public,
	})
	a.Task = &task.Service{
		DB: store, Hub: hub, Access: a.Access, Agents: a.Catalog.IDs, Ledger: tasks, Pipeline: a.Pipeline, Trace: a.Trace,
		Deliveries: a.Push.Deliveries,
	}
	a.Hosted = hosted.New(hosted.Deps{
		DB: store, Hub: hub, Access: a.Access, Status: a.Status, Credential: a.Credential, Guardrail: a.Guardrail,
		Registry: a.Registry, Relay: a.Relay,
	})
	if a.Conversation, err = conversation.New(c.Hosted, conversation.Deps{
		DB: store, Hub: hub, Access: a.Access, Credential: a.Credential, Guardrail: a.Guardrail,
		Hosted: a.Hosted, Pipeline: a.Pipeline, Trace: a.Trace,
	}); err != nil {
		return nil, err
	}
	if a.Doors, err = door.New(c.Doors, door.Deps{
		DB: store, Hub: hub, Access: a.Access, Catalog: a.Catalog, Pipeline: a.Pipeline, Version: a.Version,
	}); err != nil {
		return nil, err
	}
	sources, err := source.All(c.Conditions, &a.Services, store)
	if err != nil {
		return nil, err
	}
	a.Trace.Metrics().MustRegister(gateway.AgentsUp{Services: &a.Services, DB: store, Max: c.Trace.MetricsMaxAgents})
	if a.Alerts, err = alert.New(c.Alerts, alert.Deps{
		DB: store, Hub: hub, Access: a.Access, Outbox: a.outbox, Metrics: a.Trace.Metrics(), Sources: sources,
	}); err != nil {
		return nil, err
	}
	a.Manifest = &manifest.Service{
		Policy: a.Policy,
		DB:     store, Hub: hub, Directory: a.Directory, Grants: a.Grants, Alerts: a.Alerts,
		Relay: a.Relay, Credential: a.Credential, Registry: a.Registry, Hosted: a.Hosted,
	}
	return a, err
}

// run does every service's background work, until ctx ends or one of them fails.
func (a *app) run(ctx context.Context) error {
	// Traces and the records of tasks stop last, so that what the others record while stopping is written.
	tracing, stopTracing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopTracing()
	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() error { return a.Trace.Run(tracing) })
	all.Go(func() error { return a.Task.Ledger.Run(tracing) })
	all.Go(func() error {
		defer stopTracing()
		others, ctx := errgroup.WithContext(ctx)
		for _, run := range []func(context.Context) error{
			a.Status.Run,
			a.store.Upkeep, a.Hub.Run, a.Access.Run, a.ownership.Run, a.Relay.Run, a.Credential.Run, a.Registry.Run, a.Pipeline.Run, a.Conversation.Run,
			a.Catalog.Run, a.Grants.Run,
			a.Doors.Run,
			a.outbox.Run, a.Push.Run, a.Alerts.Run,
			a.AuthServer.Run,
			a.Signing.Run,
		} {
			others.Go(func() error { return run(ctx) })
		}
		return others.Wait()
	})
	return all.Wait()
}

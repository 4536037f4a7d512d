package api

import (
	"context"

	"portico/gateway/access"
	"portico/gateway/change"
	"portico/gateway/hosted"
)

// OfHostedAgent is embedded by the input of each route under a hosted agent.
type OfHostedAgent struct {
	InFolder
	ReleaseID string `path:"releaseId"`
}

type hostedInput struct {
	Placement
	hosted.Spec
	Model patch[modelInput] `json:"model"`
}

// modelInput has a schema of its own, in which every field is optional.
type modelInput hosted.Model

type ofDeployment struct {
	OfHostedAgent
	Number int `path:"number"`
}

const hostedAgents = "/folders/{key}/hosted-agents"

func (a *API) hostedRoutes() {
	const agent = hostedAgents + "/{releaseId}"
	route(a, "GET "+hostedAgents, "List hosted agents", func(ctx context.Context, p *access.Principal, in *struct {
		InFolder
		change.Page
	}) (change.List[hosted.Agent], error) {
		return a.Hosted.ListAgents(ctx, p, in.FolderKey, in.Page)
	})
	route(a, "POST "+hostedAgents, "Create hosted agent", func(ctx context.Context, p *access.Principal, in *struct {
		InFolder
		Body patch[hostedInput]
	}) (hosted.Agent, error) {
		return a.Hosted.CreateAgent(ctx, p, in.FolderKey, editIn[hosted.Spec](in.InFolder, in.Body))
	})
	route(a, "GET "+agent, "Get hosted agent", func(ctx context.Context, p *access.Principal, in *OfHostedAgent) (hosted.Agent, error) {
		return a.Hosted.FindAgent(ctx, p, in.FolderKey, in.ReleaseID)
	})
	route(a, "PATCH "+agent, "Update hosted agent", func(ctx context.Context, p *access.Principal, in *struct {
		OfHostedAgent
		Body patch[hostedInput]
	}) (hosted.Agent, error) {
		return a.Hosted.UpdateAgent(ctx, p, in.FolderKey, in.ReleaseID, editIn[hosted.Spec](in.InFolder, in.Body))
	})
	routeEmpty(a, "DELETE "+agent, "Delete hosted agent", func(ctx context.Context, p *access.Principal, in *OfHostedAgent) error {
		return a.Hosted.DeleteAgent(ctx, p, in.FolderKey, in.ReleaseID)
	})
	a.deploymentRoutes(agent + "/deployments")
	a.consentRoutes(agent + "/consent")
}

func (a *API) deploymentRoutes(path string) {
	route(a, "GET "+path, "List deployments", func(ctx context.Context, p *access.Principal, in *struct {
		OfHostedAgent
		change.Page
	}) (change.List[hosted.Deployment], error) {
		return a.Hosted.ListDeployments(ctx, p, in.FolderKey, in.ReleaseID, in.Page)
	})
	route(a, "GET "+path+"/{number}", "Get deployment", func(ctx context.Context, p *access.Principal, in *ofDeployment) (hosted.Deployment, error) {
		return a.Hosted.FindDeployment(ctx, p, in.FolderKey, in.ReleaseID, in.Number)
	})
	route(a, "POST "+path+"/{number}/rollback", "Roll back hosted agent", func(ctx context.Context, p *access.Principal, in *ofDeployment) (hosted.Agent, error) {
		return a.Hosted.RollBack(ctx, p, in.FolderKey, in.ReleaseID, in.Number)
	})
}

func (a *API) consentRoutes(path string) {
	route(a, "GET "+path, "Get own consent", func(ctx context.Context, p *access.Principal, in *OfHostedAgent) (hosted.Consent, error) {
		return a.Hosted.FindConsent(ctx, p, in.FolderKey, in.ReleaseID)
	})
	route(a, "PUT "+path, "Give own consent", func(ctx context.Context, p *access.Principal, in *struct {
		OfHostedAgent
		Body hosted.ConsentInput
	}) (hosted.Consent, error) {
		return a.Hosted.Allow(ctx, p, in.FolderKey, in.ReleaseID, in.Body)
	})
	routeEmpty(a, "DELETE "+path, "Withdraw own consent", func(ctx context.Context, p *access.Principal, in *OfHostedAgent) error {
		return a.Hosted.Withdraw(ctx, p, in.FolderKey, in.ReleaseID)
	})
}

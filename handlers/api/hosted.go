package api

import (
	"portico/gateway/change"
	"portico/gateway/hosted"
)

type hostedInput struct {
	Placement
	hosted.Spec
	Model patch[modelInput] `json:"model"`
}

// modelInput has a schema of its own, in which every field is optional.
type modelInput hosted.Model

type ofDeployment struct {
	Number int `path:"number"`
}

func (a *API) hostedRoutes() {
	const agents, agent = " /folders/{key}/hosted-agents", " /folders/{key}/hosted-agents/{releaseId}"
	save := func(c call, in *body[patch[hostedInput]]) (hosted.Agent, error) {
		return a.Hosted.SaveAgent(c.ctx, c.p, c.folder, c.id, editIn[hosted.Spec](c.folder, in.Body))
	}
	route(a, "GET"+agents, "List hosted agents", listingIn(a.Hosted.ListAgents))
	route(a, "POST"+agents, "Create hosted agent", save)
	route(a, "GET"+agent, "Get hosted agent", inFolder(a.Hosted.FindAgent))
	route(a, "PATCH"+agent, "Update hosted agent", save)
	routeEmpty(a, "DELETE"+agent, "Delete hosted agent", deletingIn(a.Hosted.DeleteAgent))

	const deployments = agent + "/deployments"
	route(a, "GET"+deployments, "List deployments", func(c call, in *change.Page) (change.List[hosted.Deployment], error) {
		return a.Hosted.ListDeployments(c.ctx, c.p, c.folder, c.id, *in)
	})
	route(a, "GET"+deployments+"/{number}", "Get deployment", func(c call, in *ofDeployment) (hosted.Deployment, error) {
		return a.Hosted.FindDeployment(c.ctx, c.p, c.folder, c.id, in.Number)
	})
	route(a, "POST"+agent+rollback, "Roll back hosted agent", func(c call, in *ofDeployment) (hosted.Agent, error) {
		return a.Hosted.RollBack(c.ctx, c.p, c.folder, c.id, in.Number)
	})

	const consent = agent + "/consent"
	route(a, "GET"+consent, "Get own consent", inFolder(a.Hosted.FindConsent))
	route(a, "PUT"+consent, "Give own consent", func(c call, in *body[hosted.ConsentInput]) (hosted.Consent, error) {
		return a.Hosted.Allow(c.ctx, c.p, c.folder, c.id, in.Body)
	})
	routeEmpty(a, "DELETE"+consent, "Withdraw own consent", deletingIn(a.Hosted.Withdraw))
}

package api

import "portico/gateway/policy"

func (a *API) policyRoutes() {
	route(a, "GET /policy", "Get policy", whole(a.Policy.Find))
	// A field that is left out keeps its value, so that no script lifts a restriction that it never heard of.
	save := func(c call, in *body[patch[policy.Policy]]) (policy.Policy, error) {
		return a.Policy.Save(c.ctx, c.p, in.Body.edit)
	}
	route(a, "PUT /policy", "Set policy", save)
	route(a, "PATCH /policy", "Update policy", save)
}

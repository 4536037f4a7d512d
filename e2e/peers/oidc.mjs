// An independent OAuth 2.0 and OpenID Connect server for the end-to-end tests.
// It prints its issuer URL, is set up through /control, and exits when its
// standard input closes. e2e/oidc is the Go side.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import express from 'express';
import Provider from 'oidc-provider';

const users = new Map();
const lifetimes = new Map();
const grantsByUser = new Map();
const issued = [];

const app = express();
const server = app.listen(0, '127.0.0.1');
await once(server, 'listening');
const issuer = `http://127.0.0.1:${server.address().port}`;

// Exporting the key in a second step can deadlock Node.js, if a collection comes in between.
const { privateKey } = generateKeyPairSync('rsa', {
  modulusLength: 2048, publicKeyEncoding: { format: 'jwk' }, privateKeyEncoding: { format: 'jwk' },
});
const accessTokenLifetime = (_ctx, _token, client) => lifetimes.get(client.clientId) ?? 3600;

const provider = new Provider(issuer, {
  jwks: { keys: [privateKey] },
  cookies: { keys: [randomUUID()] },
  scopes: ['openid', 'offline_access', 'agent'],
  claims: {
    openid: ['sub', 'groups'],
    email: ['email', 'email_verified'],
    profile: ['name', 'preferred_username'],
  },
  conformIdTokenClaims: false,
  findAccount: (_ctx, sub) => users.has(sub) ? { accountId: sub, claims: () => users.get(sub) } : undefined,
  extraTokenClaims: (_ctx, token) => ({ groups: users.get(token.accountId)?.groups }),
  pkce: { required: () => true },
  rotateRefreshToken: true,
  ttl: { AccessToken: accessTokenLifetime, ClientCredentials: accessTokenLifetime },
  // The built-in pages load fonts from the internet.
  renderError: (ctx, out) => { ctx.body = out; },
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      useGrantedResource: () => true,
      getResourceServerInfo: (_ctx, audience) => ({ audience, scope: 'agent', accessTokenFormat: 'jwt' }),
    },
  },
});
provider.on('grant.success', (ctx) => issued.push(ctx.oidc.params.grant_type));

app.get('/interaction/:uid', (_req, res) => res.send(`<!doctype html>
<html lang="en"><title>Test provider</title><link rel="icon" href="data:,">
<form method="post">
  <label>Account <input id="provider-account" name="account"></label>
  <button id="provider-allow" name="answer" value="allow">Allow</button>
  <button id="provider-deny" name="answer" value="deny">Deny</button>
</form></html>`));

app.post('/interaction/:uid', express.urlencoded(), async (req, res) => {
  if (req.body.answer !== 'allow') {
    return provider.interactionFinished(req, res, { error: 'access_denied', error_description: 'The user said no.' });
  }
  const { params } = await provider.interactionDetails(req, res);
  const accountId = req.body.account;
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope ?? 'openid');
  if (params.resource) grant.addResourceScope(params.resource, 'agent');
  const grantId = await grant.save();
  grantsByUser.set(accountId, [...grantsByUser.get(accountId) ?? [], grantId]);
  return provider.interactionFinished(req, res, { login: { accountId }, consent: { grantId } });
});

const controls = {
  async user(claims) {
    users.set(claims.sub, claims);
  },
  async client({ id, secret, key, redirectUris, accessTokenSeconds }) {
    lifetimes.set(id, accessTokenSeconds);
    await provider.Client.adapter.upsert(id, {
      client_id: id,
      client_secret: secret,
      token_endpoint_auth_method: secret ? 'client_secret_basic' : 'none',
      ...key && { token_endpoint_auth_method: 'private_key_jwt', jwks: { keys: [key] } },
      redirect_uris: redirectUris ?? [],
      response_types: redirectUris ? ['code'] : [],
      grant_types: [...redirectUris ? ['authorization_code', 'refresh_token'] : [], ...secret || key ? ['client_credentials'] : []],
    });
  },
  async revoke(sub) {
    for (const grantId of grantsByUser.get(sub) ?? []) {
      await provider.AccessToken.revokeByGrantId(grantId);
      await provider.RefreshToken.revokeByGrantId(grantId);
      await provider.Grant.adapter.destroy(grantId);
    }
  },
  async holder(value) {
    const token = await provider.AccessToken.find(value) ?? await provider.ClientCredentials.find(value);
    return token?.accountId ?? token?.clientId ?? '';
  },
  async issued(grantType) {
    return issued.filter((type) => type === grantType).length;
  },
};
app.post('/control/:name', express.json({ strict: false }), async (req, res) => {
  res.json(await controls[req.params.name](req.body) ?? null);
});
app.use(provider.callback());

console.log(issuer);
process.stdin.on('end', () => process.exit()).resume();

import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';

export const WEBHOOK_SECRET = 'a secret of the tests';

/** A delivery as GitHub makes it. A string payload goes as it is. */
export function delivery(event: string, payload: unknown, { secret = WEBHOOK_SECRET, form = false } = {}) {
  const json = typeof payload === 'string' ? payload : JSON.stringify(payload);
  const body = form ? new URLSearchParams({ payload: json }).toString() : json;
  const headers: Record<string, string> = {
    'content-type': form ? 'application/x-www-form-urlencoded' : 'application/json',
    'x-github-event': event,
    'x-github-delivery': randomUUID(),
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
  return { method: 'POST', body, headers };
}

export function pushBody(data: unknown, attributes?: Record<string, string>) {
  const message = { data: Buffer.from(JSON.stringify(data)).toString('base64'), attributes, messageId: '1' };
  return JSON.stringify({ message, subscription: 'projects/example/subscriptions/flakehound' });
}

/** Publishes a signing key as Google does, and mints push tokens with it. */
export async function startTokenIssuer() {
  const keys = await generateKeyPair('RS256');
  const published = JSON.stringify({ keys: [{ ...(await exportJWK(keys.publicKey)), kid: 'key', alg: 'RS256' }] });
  const server = createServer((_, response) => response.setHeader('content-type', 'application/json').end(published));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = {
    PUBSUB_JWKS_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/certs`,
    PUBSUB_AUDIENCE: 'https://flakehound.example.test/webhooks/pubsub',
    PUBSUB_EMAIL: 'push@example.test',
  };
  const usual = { iss: 'https://accounts.google.com', aud: env.PUBSUB_AUDIENCE, email: env.PUBSUB_EMAIL };
  return {
    env,
    token: (claims = {}, key = keys.privateKey) =>
      new SignJWT({ ...usual, email_verified: true, exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid: 'key' })
        .sign(key),
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

import { createRemoteJWKSet, errors, type JWTVerifyGetKey, jwtVerify } from 'jose';
import type { Environment } from '../../config/environment.js';
import { refusal } from '../problem.js';

const GOOGLE_KEYS = 'https://www.googleapis.com/oauth2/v3/certs';
const GOOGLE_ISSUERS = ['https://accounts.google.com', 'accounts.google.com'];

/** Kept between requests, since each set caches its keys. */
const keySets = new Map<string, JWTVerifyGetKey>();

function keysAt(url: string): JWTVerifyGetKey {
  const keys = keySets.get(url) ?? createRemoteJWKSet(new URL(url));
  keySets.set(url, keys);
  return keys;
}

/** Throws a refusal unless the header holds Google's token for our audience and our service account. */
export async function verifyPushToken(env: Environment, authorization: string | undefined): Promise<void> {
  if (!env.PUBSUB_AUDIENCE || !env.PUBSUB_EMAIL) {
    throw refusal(401, 'This route is off until PUBSUB_AUDIENCE and PUBSUB_EMAIL are set.');
  }
  const token = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
  if (!token) throw refusal(401, 'There is no bearer token. Turn on authentication for the push subscription.');
  const { payload } = await jwtVerify(token, keysAt(env.PUBSUB_JWKS_URL ?? GOOGLE_KEYS), {
    algorithms: ['RS256'],
    issuer: GOOGLE_ISSUERS,
    audience: env.PUBSUB_AUDIENCE,
    requiredClaims: ['exp'],
    clockTolerance: 60,
  }).catch((error: unknown) => {
    throw error instanceof errors.JOSEError ? refusal(401, `The token was not accepted: ${error.message}`) : error;
  });
  // Anyone with a Google account can have a token minted for any audience.
  if (payload.email !== env.PUBSUB_EMAIL || payload.email_verified !== true) {
    throw refusal(401, 'The token does not come from the account in PUBSUB_EMAIL.');
  }
}

import { createPrivateKey } from 'node:crypto';
import { createAppAuth } from '@octokit/auth-app';
import { z } from 'zod';
import type { Environment } from '../config/environment.js';
import { explainFailure, GitHubError, hasStatus } from './errors.js';
import type { Request } from './transport.js';

/** How to act on one repository. */
export type Credentials = {
  token: () => Promise<string>;
  /** Null for a token, whose account and permissions only GitHub can tell. */
  app: { login: () => Promise<string>; permissions: () => Promise<Record<string, string>> } | null;
  /** Drops what is cached, after GitHub refused it. */
  forget: () => void;
};

export function hasCredentials(env: Environment): boolean {
  return Boolean(env.GITHUB_TOKEN ?? env.GITHUB_APP_ID ?? env.GITHUB_APP_PRIVATE_KEY);
}

/** GitHub hands out PKCS#1 keys, and WebCrypto reads only PKCS#8. In a variable, a key often has `\n` for newlines. */
function asPkcs8(key: string): string {
  try {
    return createPrivateKey(key.replaceAll('\\n', '\n')).export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch {
    throw new GitHubError('credentials', 'GITHUB_APP_PRIVATE_KEY is not a private key in PEM format');
  }
}

type Installation = { auth: ReturnType<typeof createAppAuth>; id: number };

/** Outlives a task, since `auth` holds the installation's token for its hour. */
const installations = new Map<string, Installation>();

function appCredentials(appId: string, key: string, repo: string, request: Request): Credentials {
  const cacheKey = [request.endpoint.DEFAULTS.baseUrl, appId, repo, key].join('\n');

  async function getAsApp(auth: Installation['auth'], path: string): Promise<unknown> {
    const { token } = await auth({ type: 'app' });
    return (await request(`GET ${path}`, { headers: { authorization: `Bearer ${token}` } })).data;
  }

  async function findInstallation(): Promise<Installation> {
    const auth = createAppAuth({ appId, privateKey: asPkcs8(key), request });
    const { id } = z.object({ id: z.number() }).parse(await getAsApp(auth, `/repos/${repo}/installation`));
    return { auth, id };
  }

  async function installed<Result>(use: (installation: Installation) => Promise<Result>): Promise<Result> {
    try {
      const installation = installations.get(cacheKey) ?? (await findInstallation());
      installations.set(cacheKey, installation);
      return await use(installation);
    } catch (cause) {
      installations.delete(cacheKey);
      const error = explainFailure(cause, "the App's sign-in", 'metadata=read', Date.now());
      if (hasStatus(error, 404)) throw new GitHubError('credentials', `the GitHub App is not installed on ${repo}`);
      // No status: that of the sign-in must not be taken for an answer to the call that needed it.
      throw new GitHubError(error.trouble === 'refused' ? 'credentials' : error.trouble, error.message, {
        waitMs: error.waitMs,
      });
    }
  }

  const grant = () => installed(({ auth, id }) => auth({ type: 'installation', installationId: id }));
  const slug = () => installed(async ({ auth }) => z.object({ slug: z.string() }).parse(await getAsApp(auth, '/app')));
  return {
    token: async () => (await grant()).token,
    app: { login: async () => `${(await slug()).slug}[bot]`, permissions: async () => (await grant()).permissions },
    forget: () => void installations.delete(cacheKey),
  };
}

/** An App wins over a token, which CI systems set unasked. */
export function credentialsFor(env: Environment, repo: string, request: Request): Credentials {
  const { GITHUB_APP_ID: appId, GITHUB_APP_PRIVATE_KEY: key, GITHUB_TOKEN: token } = env;
  if (appId && key) return appCredentials(appId, key, repo, request);
  const missing = appId || key ? 'both GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY' : 'GITHUB_TOKEN, or a GitHub App';
  return {
    async token() {
      if (token && !appId && !key) return token;
      throw new GitHubError('credentials', `no GitHub credentials: set ${missing}`);
    },
    app: null,
    forget: () => {},
  };
}

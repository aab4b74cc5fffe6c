import type { Access } from '../model/run.js';
import type { Environment } from './environment.js';
import type { Config, RepoConfig } from './schema.js';

/** Who may see what the logs hold. `owner`: whoever is at this machine. `token`: whoever has the read token. */
export type Audience = 'anyone' | 'owner' | 'token';

/** By the settings alone. What is stored can only narrow it, and not even that once `public` is given. */
export function configuredAudience(config: Config, env: Environment): Audience {
  if (config.public !== undefined) return config.public ? 'anyone' : 'token';
  if (env.GCS_CREDENTIALS !== undefined) return 'token';
  const isLocal = config.repos.some(({ prow = config.prow }) => prow?.bucket.startsWith('file://'));
  return isLocal ? 'owner' : 'anyone';
}

/** `accesses`: how the stored data was read. Nobody knows that of a local copy, which is why it is its owner's. */
export function audienceOf(configured: Audience, accesses: Access[]): Audience {
  if (accesses.includes('private')) return 'token';
  return configured === 'anyone' && accesses.includes('unknown') ? 'token' : configured;
}

/** Whether a repo's issues quote its logs. A draft is read where the logs are, and a filed issue by anyone. */
export function quotesLogs(audience: Audience, repo: RepoConfig | undefined): boolean {
  return audience === 'anyone' || (audience === 'owner' && repo?.issues.mode === 'draft');
}

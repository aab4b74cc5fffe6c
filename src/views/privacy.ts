import { type Audience, audienceOf, configuredAudience, quotesLogs } from '../config/audience.js';
import { type Config, findRepo } from '../config/config.js';
import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import type { Access, RunRef } from '../model/run.js';
import { kindOf, sourceOf } from '../model/source.js';
import { type Instant, MINUTE } from '../model/time.js';
import { latestRunOfEachBucket, storedRepos } from '../store/queries/scope.js';
import { settleAccess } from '../store/repos.js';

/** When each repo's proof last failed. Without this, anyone could make us ask the bucket again and again. */
const failedProofs = new WeakMap<Config, Map<string, Instant>>();

async function showsFiles({ sources }: Context, run: RunRef): Promise<boolean> {
  for await (const _file of sourceOf(sources, run).files(run)) return true;
  return false;
}

/** Buckets are asked with no credentials here, so what they show us they show anyone. Other sources say what they are. */
async function isShownToAnyone(context: Context, repoId: number): Promise<boolean> {
  const runs = (await latestRunOfEachBucket(context.db, repoId)).filter(({ source }) => kindOf(source) === 'prow');
  return (await Promise.all(runs.map((run) => showsFiles(context, run)))).every(Boolean);
}

/** For data that an earlier version stored, or that came from a local copy. A proof is stored, and asked for no more. */
async function provePublic(context: Context, repo: string, id: number): Promise<Access> {
  const { config, db, log, now } = context;
  const failed = failedProofs.get(config) ?? new Map<string, Instant>();
  if (now() - (failed.get(repo) ?? 0) < MINUTE) return 'unknown';
  const isShown = await isShownToAnyone(context, id).catch((error: unknown) => {
    log.warn('could not tell whether stored data is public', { repo, error: describeError(error) });
  });
  if (isShown) await settleAccess(db, [repo], 'public');
  else failedProofs.set(config, failed.set(repo, now()));
  return isShown ? 'public' : 'unknown';
}

/** Who may see what the logs of one repo hold or, with none named, of all that are configured. */
export async function audienceFor(context: Context, repo?: string): Promise<Audience> {
  const { config, db, env } = context;
  const configured = configuredAudience(config, env);
  if (config.public !== undefined || configured === 'token') return configured;
  const isAsked = (name: string): boolean =>
    repo === undefined ? findRepo(config, name) !== undefined : name === repo.toLowerCase();
  const stored = (await storedRepos(db)).filter(({ name }) => isAsked(name));
  const accesses = await Promise.all(
    stored.map(({ id, name, access }) =>
      access === 'unknown' && configured === 'anyone' ? provePublic(context, name, id) : access,
    ),
  );
  return audienceOf(configured, accesses);
}

/** If not, GitHub gets only the names of tests and suites. */
export async function mayQuoteLogs(context: Context, repo: string): Promise<boolean> {
  return quotesLogs(await audienceFor(context, repo), findRepo(context.config, repo));
}

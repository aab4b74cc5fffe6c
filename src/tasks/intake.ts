import type { Config } from '../config/config.js';
import type { Context } from '../context.js';
import { InputError } from '../model/errors.js';
import { parseRunPath, timeOfBuild } from '../sources/prow/layout.js';
import { bucketNameFor, configuredBucket } from '../sources/prow/site.js';
import { parseRunHint, type RunHint } from '../sources/prow/urls.js';
import { type HintedRun, recordHint } from '../store/runs/pending.js';

/** `queue`: it is due, so a consumer should be woken. */
export type AcceptedRun = HintedRun & { job: string; build: string };

function requireOurs(config: Config, hint: RunHint): void {
  const { url, bucket_aliases } = config.prow;
  const ours = configuredBucket(config);
  if ('deck' in hint) {
    if (hint.deck !== new URL(url).host) throw new InputError(`${hint.deck} is not the configured Prow, ${url}`);
  } else if (ours !== null && hint.bucket !== ours && !bucket_aliases.includes(hint.bucket)) {
    throw new InputError(`the bucket ${hint.bucket} is not configured; prow.bucket is gs://${ours}`);
  }
}

/** Commits the run at `url` as pending. With `again`, an ingested or abandoned run is read anew. */
export async function acceptRun(
  context: Context,
  url: string,
  options: { again?: boolean } = {},
): Promise<AcceptedRun> {
  const hint = parseRunHint(url);
  requireOurs(context.config, hint);
  const { job, build, path } = hint;
  const now = context.now();
  const bucket = bucketNameFor(context.config, 'bucket' in hint ? hint.bucket : null);
  const startedAt = Math.min(timeOfBuild(build) ?? now, now);
  const placed = parseRunPath(path)?.kind !== 'link';
  const run = await recordHint(
    context.db,
    { job, build, bucket, path, startedAt, placed },
    now,
    options.again ?? false,
  );
  return { ...run, job, build };
}

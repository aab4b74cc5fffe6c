import type { Context } from '../context.js';
import { InputError } from '../model/errors.js';
import type { ListedRun, RunSource } from '../model/source.js';
import { type HintedRun, recordHint } from '../store/runs/pending.js';

/** `queue`: it is due, so a consumer should be woken. */
export type AcceptedRun = HintedRun & { job: string; build: string };

/** The first source that takes the URL. If none does, one that knows its form says why. */
async function resolve(sources: RunSource[], url: string): Promise<{ source: string; runs: ListedRun[] }> {
  const likely = sources.filter((source) => source.recognize(url));
  const refusals: InputError[] = [];
  for (const source of likely.length > 0 ? likely : sources) {
    try {
      return { source: source.id, runs: await source.resolve(url) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      refusals.push(error);
    }
  }
  throw new InputError([...new Set(refusals.map(({ message }) => message))].join('; '));
}

/** Commits the run at `url` as pending, and its `siblings` in a workflow. With `again`, one that is done is read anew. */
export async function acceptRun(
  context: Context,
  url: string,
  { again = false } = {},
): Promise<AcceptedRun & { siblings: AcceptedRun[] }> {
  const { source, runs } = await resolve(context.sources, url);
  const now = context.now();
  const accepted: AcceptedRun[] = [];
  for (const run of runs) {
    const hint = { ...run, source, startedAt: Math.min(run.startedAt ?? now, now) };
    accepted.push({ ...(await recordHint(context.db, hint, now, again)), job: run.job, build: run.build });
  }
  const [first, ...siblings] = accepted;
  if (!first) throw new InputError('the URL names no job that has run');
  return { ...first, siblings };
}

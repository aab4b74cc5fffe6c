import type { ApprovedFlake, SpecFailure } from '../advice/skip-list.js';
import type { Context } from '../context.js';
import { QUIET_PERIOD } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { latestFailuresByJob, quarantinableFlakeIds } from '../store/queries/quarantine.js';
import type { Covered } from './coverage.js';
import { knownFlakes } from './coverage.js';
import type { Repo } from './repo.js';

/** The flakes that have been quarantined at some time since then, and how they have failed each spec. */
export async function quarantinedSince(
  context: Context,
  { id: repoId, tracker, settings }: Pick<Repo, 'id' | 'tracker' | 'settings'>,
  from: Instant,
): Promise<{ flakes: Map<string, ApprovedFlake & Covered & { repo: string }>; failures: SpecFailure[] }> {
  const since = from - QUIET_PERIOD;
  const wanted = { label: settings.issues.quarantine_label, orReal: settings.quarantineRules.length > 0 };
  const known = await knownFlakes(
    context,
    await quarantinableFlakeIds(context.db, { repoId, tracker, since, ...wanted }),
  );
  const flakes = new Map(
    [...known].filter(([, { quarantine }]) => quarantine && (quarantine.ended?.at ?? from) >= from),
  );
  return { flakes, failures: flakes.size > 0 ? await latestFailuresByJob(context.db, [...flakes.keys()], since) : [] };
}

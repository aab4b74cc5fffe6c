import { type RepoConfig, trackerOf } from '../../config/config.js';
import type { Context } from '../../context.js';
import { ownersOf } from '../../explain/history/owners.js';
import { describeError } from '../../model/errors.js';
import type { Background } from '../../model/explanation.js';
import { isFailing } from '../../model/judgement.js';
import { sourceUrl } from '../../model/links.js';
import { TrackerError, troubleOf } from '../../model/tracker.js';
import { loadFirstFailure, loadOnset } from '../../store/explanations/origins.js';
import type { DueFlake } from '../../store/explanations/work.js';
import { formerNamesOf } from '../../views/former-names.js';

/**
 * A flake's background, if it needs one that it lacks. Its `basis` is null if the code host was away,
 * so that the next verdict brings another try.
 */
export async function lookUpBackground(
  { db, forge, log }: Context,
  repo: RepoConfig,
  flake: DueFlake,
): Promise<{ basis: string | null; background: Background } | undefined> {
  // Requests are spent only on what may get an issue.
  const mayAsk = forge.hasCredentials && isFailing(flake.verdict);
  let basis: string | null = `${flake.firstSeen} ${mayAsk}`;
  if (flake.basis === basis || flake.basis === `${flake.firstSeen} true`) return undefined;
  const first = await loadFirstFailure(db, flake.id);
  if (!first) return { basis, background: { onset: null, formerNames: [], owners: null } };

  const host = mayAsk ? forge.codeHost(repo.repo, trackerOf(repo)) : null;
  const doWithout = (error: unknown): null => {
    if (!(error instanceof TrackerError)) throw error;
    if (troubleOf(error) === 'unavailable' || troubleOf(error) === 'rate-limit') basis = null;
    log.info('background not looked up', { flake: flake.id, error: describeError(error) });
    return null;
  };
  const onset = await loadOnset(db, first);
  const { base } = first.run;
  const commits =
    host && base && onset.quietBase ? await host.commitsBetween(onset.quietBase, base).catch(doWithout) : null;
  const place = [first.declaredAt, first.location].find(
    (location) => location && sourceUrl(repo.repo, 'HEAD', location),
  );
  const owners = host && place ? await ownersOf(place.replace(/:\d+$/, ''), host.readFile).catch(doWithout) : null;
  const formerNames = (await formerNamesOf(db, first)).map(({ name }) => name);
  return { basis, background: { onset: { ...onset, commits }, formerNames, owners } };
}

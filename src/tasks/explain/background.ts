import { type RepoConfig, trackerOf } from '../../config/config.js';
import type { Context } from '../../context.js';
import { ownersOf } from '../../explain/history/owners.js';
import { suspectCommits } from '../../judge/suspect-commits.js';
import { describeError } from '../../model/errors.js';
import type { Background } from '../../model/explanation.js';
import { isFailing } from '../../model/judgement.js';
import { sourceUrl } from '../../model/links.js';
import { TrackerError, troubleOf } from '../../model/tracker.js';
import { loadFirstFailure, loadFirstRun } from '../../store/explanations/origins.js';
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
  const start = [flake.firstSeen, flake.onset?.firstFailure.id, flake.onset?.quietBase].filter(Boolean).join(' ');
  let basis: string | null = `${start} ${mayAsk}`;
  if (flake.basis === basis || flake.basis === `${start} true`) return undefined;
  const first = await loadFirstFailure(db, flake.id);
  if (!first) return { basis, background: { onset: null, formerNames: [], owners: null } };

  const host = mayAsk ? forge.codeHost(repo.repo, trackerOf(repo)) : null;
  const doWithout = (error: unknown): null => {
    if (!(error instanceof TrackerError)) throw error;
    if (troubleOf(error) === 'unavailable' || troubleOf(error) === 'rate-limit') basis = null;
    log.info('background not looked up', { flake: flake.id, error: describeError(error) });
    return null;
  };
  const { onset } = flake;
  const range = onset && suspectCommits({ onset });
  const commits = host && range ? await host.commitsBetween(range.from, range.to).catch(doWithout) : null;
  const firstRanAt = onset && (await loadFirstRun(db, { ...first, run: onset.firstFailure }));
  const place = [first.declaredAt, first.location].find(
    (location) => location && sourceUrl(repo.repo, 'HEAD', location),
  );
  const owners = host && place ? await ownersOf(place.replace(/:\d+$/, ''), host.readFile).catch(doWithout) : null;
  const formerNames = (await formerNamesOf(db, first)).map(({ name }) => name);
  return { basis, background: { onset: onset && { ...onset, firstRanAt, commits }, formerNames, owners } };
}

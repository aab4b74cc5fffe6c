import { storable } from '../../extract/clean-text.js';
import { describeError } from '../../model/errors.js';
import { HOUR, type Instant, SECOND } from '../../model/time.js';
import { TrackerError, troubleOf } from '../../model/tracker.js';
import type { FlakeState, Session } from './session.js';

export const FIRST_DELAY = 15 * SECOND;

/** Something that is left for a later sync. */
export type Leftover = { retryAt: Instant; error?: string; awaitsFindings?: boolean };

/** The sync has used up its share of something, or has lost its lease. Nothing went wrong. */
export class SyncOver extends Error {
  readonly retryAt: Instant;

  constructor(why: string, retryAt: Instant) {
    super(why);
    this.retryAt = retryAt;
  }
}

/** Throws on an error that concerns every flake. Any other is one flake's, and the others go on. */
export function rethrowIfGeneral(error: unknown): void {
  if (error instanceof SyncOver) throw error;
  if (!(error instanceof TrackerError)) return;
  if (error.trouble === 'rate-limit' || error.trouble === 'credentials' || error.waitMs !== null) throw error;
}

/** Doubles with each failure in a row. */
export const backoff = (first: number, failures: number): number => Math.min(first * 2 ** (failures - 1), HOUR);

export const describeFailure = (error: unknown): string => storable(describeError(error), 500);

function situationKey({ mirror }: Session, { judgement, links }: FlakeState): string {
  const issues = links.map(({ number }) => mirror.get(number)).map((each) => `${each?.state}@${each?.updatedAt}`);
  return [judgement.verdict, judgement.lastSeen, ...issues.sort()].join();
}

/** After a failure, a flake is left alone for a while, unless it or one of its issues changes. */
export function isResting(session: Session, flake: FlakeState): boolean {
  const { failure } = flake.filing;
  return (
    failure !== null && failure.retryAt > session.context.now() && failure.situation === situationKey(session, flake)
  );
}

export function withFailure<Flake extends FlakeState>(session: Session, flake: Flake, cause: unknown): Flake {
  rethrowIfGeneral(cause);
  // A plan has no time limit, and would wait in vain for each flake in turn.
  if (!session.writer && troubleOf(cause) === 'unavailable') throw cause;
  if (flake.hasFailed) return flake;
  const error = describeFailure(cause);
  const attempts = (flake.filing.failure?.attempts ?? 0) + 1;
  const retryAt = session.context.now() + backoff(FIRST_DELAY, attempts);
  if (session.writer) session.context.log.warn('issue not brought up to date', { flake: flake.id, error });
  const failure = { error, attempts, retryAt, situation: situationKey(session, flake) };
  return { ...flake, hasFailed: true, filing: { ...flake.filing, failure } };
}

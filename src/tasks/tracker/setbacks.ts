import { storable } from '../../extract/clean-text.js';
import { describeError } from '../../model/errors.js';
import { HOUR, SECOND } from '../../model/time.js';
import type { Dossier } from './ledger.js';
import { endsPass, type Pass } from './pass.js';

const FIRST_DELAY = 15 * SECOND;

/** Doubles with each failure in a row. */
export const backoff = (first: number, failures: number): number => Math.min(first * 2 ** (failures - 1), HOUR);

export const describeFailure = (error: unknown): string => storable(describeError(error), 500);

function situationKey({ ledger }: Pass, { judgement, ties }: Dossier): string {
  const issues = ties.map(({ number }) => ledger.issues.get(number)).map((each) => `${each?.state}@${each?.updatedAt}`);
  return [judgement.verdict, judgement.lastSeen, ...issues.sort()].join();
}

/** After a failure, a flake is left alone for a while, unless it or one of its issues changes. */
export function isResting(pass: Pass, dossier: Dossier): boolean {
  const { setback } = dossier.filing;
  return setback !== null && setback.retryAt > pass.context.now() && setback.situation === situationKey(pass, dossier);
}

/** Keeps one flake's failure from the others. An error that concerns them all is thrown on. */
export async function recordSetback(pass: Pass, dossier: Dossier, cause: unknown): Promise<void> {
  if (endsPass(cause)) throw cause;
  const error = describeFailure(cause);
  const attempts = (dossier.filing.setback?.attempts ?? 0) + 1;
  const retryAt = pass.context.now() + backoff(FIRST_DELAY, attempts);
  pass.context.log.warn('issue not brought up to date', { flake: dossier.id, error });
  await pass.ledger.putFiling(dossier, {
    setback: { error, attempts, retryAt, situation: situationKey(pass, dossier) },
  });
}

import type { Breakage, CurrentJudgement, Judgement, Occurrence, Proof, Resolution } from '../model/judgement.js';
import { count, day } from '../model/phrases.js';

const PROOFS: Record<Proof['kind'], string> = {
  retry: 'passed on a retry in the same run',
  retest: 'passed on a retest of the same commits',
  merged: 'came on merged code, between passes',
  spread: 'struck unrelated changes',
};

function whyBroken({ length, since, jobs, unsupported }: Breakage): string {
  const where = jobs.length === 1 ? 'on one job' : `on ${jobs.length} jobs`;
  if (unsupported) return `It failed all ${length} runs ${where}, and has never passed there.`;
  const time = new Date(since).toISOString().slice(0, 16).replace('T', ' ');
  return `It failed ${length} runs in a row ${where} since ${time} UTC, whatever the change under test.`;
}

export function whyResolved(resolution: Resolution): string {
  switch (resolution.kind) {
    case 'breakage-ended':
      return `It was broken, and that has ended, with ${count(resolution.passesSince, 'pass')} and no proven failure since.`;
    case 'passes':
      return `It has had ${count(resolution.passesSince, 'pass')} since it last failed. At its old rate it would have failed again within ${count(resolution.passesNeeded, 'run')}, with 99% probability.`;
    case 'retired':
      return `The job that it broke no longer runs, and it has had ${count(resolution.passesSince, 'pass')} in others since.`;
    case 'removed':
      return 'The test that it broke is gone from its jobs, which does not prove a fix.';
    case 'quiet':
      return `It has not been seen for ${resolution.days} days${resolution.lacksPass ? ', nor has it passed' : ''}, which does not prove a fix.`;
  }
}

function whyFlaky(occurrences: readonly Occurrence[]): string {
  const kinds = occurrences.flatMap(({ proof }) => proof?.kind ?? []);
  const parts = Object.entries(PROOFS)
    .map(([kind, phrase]) => ({ phrase, times: kinds.filter((each) => each === kind).length }))
    .filter(({ times }) => times > 0)
    .map(({ phrase, times }) => `${count(times, 'failure')} ${phrase}`);
  return `The change under test is not to blame: ${parts.join(', and ')}.`;
}

function whySuspect(occurrences: readonly Occurrence[]): string {
  if (occurrences.some(({ proof }) => proof)) return 'It had been resolved, and no failure since then is proven.';
  const failed = `It failed in ${count(occurrences.length, 'run')}`;
  const blamed = occurrences.filter(({ attribution }) => attribution === 'own').length;
  if (blamed === occurrences.length) return `${failed}, on commits that never passed: most likely their own fault.`;
  if (blamed > 0) return `${failed}, with no proof; in ${blamed} of them the PR was most likely at fault.`;
  return `${failed}, but nothing shows yet that the change under test is not to blame.`;
}

type Caveats = Pick<CurrentJudgement, 'unwatchedSince' | 'skippedSince'>;

export function caveatKindOf({ unwatchedSince, skippedSince }: Caveats): 'unwatched' | 'skipped' | null {
  if (unwatchedSince !== null) return 'unwatched';
  return skippedSince === undefined ? null : 'skipped';
}

/** Why the verdict may be out of date, if it may. */
export function caveatOf({ unwatchedSince, skippedSince }: Caveats): string | null {
  if (unwatchedSince !== null) {
    return `Its jobs are not watched: their runs since ${day(unwatchedSince)} have not all been read.`;
  }
  return skippedSince === undefined ? null : `The test is skipped, since ${day(skippedSince)}, which proves no fix.`;
}

export function summarize(
  { verdict, breakage, resolution }: Pick<Judgement, 'verdict' | 'breakage' | 'resolution'>,
  occurrences: readonly Occurrence[],
): string {
  if (resolution) return whyResolved(resolution);
  if (verdict === 'broken' && breakage) return whyBroken(breakage);
  return verdict === 'flaky' ? whyFlaky(occurrences) : whySuspect(occurrences);
}

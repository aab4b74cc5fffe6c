import type { Proof } from '../model/judgement.js';
import { type Evidence, isOrdinary } from './evidence.js';
import {
  byTime,
  countWitnesses,
  type Execution,
  failed,
  groupBy,
  onMergedCode,
  onSameBase,
  pullsOf,
  showed,
  type Tally,
} from './execution.js';

/** A test that ran in more PRs than this is taken to be merged. */
const MAX_STACK = 5;
/** This many other PRs or runs of merged code must lack a test before we believe that it is not merged. */
const MIN_LACKING = 3;

function repeatedOnSameCommit({ run }: Execution, proof: Proof | null | undefined): boolean {
  return proof?.kind === 'merged' ? proof.after.base === run.base : proof?.kind === 'retest';
}

/** Failures of merged code with no pass between them count once: they may be a bad commit that was soon reverted. */
function countOnMergedCode(evidence: Evidence): number {
  let count = 0;
  for (const branch of groupBy(evidence.executions, ({ run }) => run.branch).values()) {
    let inStreak = false;
    for (const execution of branch) {
      if (!failed(execution)) inStreak = false;
      if (!showed(execution) || !onMergedCode(execution) || !isOrdinary(evidence, execution)) continue;
      if (!inStreak || repeatedOnSameCommit(execution, evidence.occurrences.get(execution)?.proof)) count++;
      inStreak = failed(execution);
    }
  }
  return count;
}

/** How many failed or flaked runs share no PR. */
export function countIndependent(evidence: Evidence): number {
  const onPulls = [...evidence.occurrences.keys()]
    .filter((failure) => !onMergedCode(failure) && isOrdinary(evidence, failure))
    .sort((a, b) => a.run.pulls.length - b.run.pulls.length);
  const taken = new Set<number>();
  let count = 0;
  for (const { run } of onPulls) {
    if (run.pulls.some(({ number }) => taken.has(number))) continue;
    for (const { number } of run.pulls) taken.add(number);
    count++;
  }
  return count + countOnMergedCode(evidence);
}

/** Whether a few PRs run a test that the job's other runs go without, as a stack does before it merges. */
function isStack(ran: readonly Execution[], absences: readonly Execution[]): boolean {
  const carriers = pullsOf(ran);
  const lacking = absences.filter(({ run }) => !run.pulls.some(({ number }) => carriers.has(number)));
  const [firstLacking, lastLacking] = [lacking[0], lacking.at(-1)];
  if (!firstLacking || !lastLacking || carriers.size > MAX_STACK || countWitnesses(lacking) < MIN_LACKING) return false;
  const wasRemoved = ran.every((execution) => byTime(execution, firstLacking) < 0);
  // Once it merges, every new PR runs it. One new PR could still be the next of a stack.
  const stack = pullsOf(ran.filter((each) => byTime(each, lastLacking) < 0 || onSameBase(each, lastLacking)));
  const hasMerged = carriers.size - stack.size >= (stack.size === 1 ? 1 : 2);
  return !wasRemoved && !hasMerged;
}

/** The PR that brings the test, if it is not merged. */
export function unmergedPull({ executions, absences }: Evidence, elsewhere: readonly Tally[]): number | null {
  const ran = executions.filter(({ outcome }) => outcome !== 'presumed');
  const carriers = pullsOf(ran);
  const [first] = carriers;
  const ranMoreWidely = elsewhere.some(
    (tally) => tally.onMergedCode || tally.somePulls.some((pull) => !carriers.has(pull)),
  );
  if (first === undefined || ranMoreWidely || ran.some(onMergedCode)) return null;
  const onlyWithFirst = ran.every(({ run }) => run.pulls.some(({ number }) => number === first));
  return onlyWithFirst || isStack(ran, absences) ? first : null;
}

import { soleAuthorOf } from '../model/witness.js';
import type { Evidence } from './evidence.js';
import {
  authorsOf,
  byTime,
  countWitnesses,
  type DayOfPasses,
  type Execution,
  onMergedCode,
  onSameBase,
  pullsOf,
} from './execution.js';

/** A test that ran in more PRs than this is taken to be merged. */
const MAX_STACK = 5;
/** This many other PRs or runs of merged code must lack a test before we believe that it is not merged. */
const MIN_LACKING = 3;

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
export function unmergedPull({ executions, absences }: Evidence, elsewhere: readonly DayOfPasses[]): number | null {
  const ran = executions.filter(({ outcome }) => outcome !== 'presumed');
  const [first] = pullsOf(ran);
  const authors = authorsOf(ran);
  const ranMoreWidely = elsewhere.some(
    (tally) => tally.onMergedCode || tally.someAuthors.some((author) => !authors.has(author)),
  );
  if (first === undefined || ranMoreWidely || ran.some(onMergedCode)) return null;
  const onlyWithFirst = ran.every(({ run }) => run.pulls.some(({ number }) => number === first));
  // Plain `go test` names no passes, so anyone else's green run may have run it.
  const isOneAuthors = soleAuthorOf(executions.map(({ run }) => run)) !== null;
  return onlyWithFirst || isOneAuthors || isStack(ran, absences) ? first : null;
}

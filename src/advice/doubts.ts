import type { Gap } from '../judge/completeness.js';
import type { Answer } from '../model/answer.js';
import { answerOf } from '../model/answer.js';
import { count, minute } from '../model/phrases.js';
import type { Text } from './document.js';
import { joined, plainText, quote, text } from './document.js';

/** A stopped service leaves every job behind at once, and one sentence says so. */
const JOBS_NAMED = 3;
const MAX_RUNS_NAMED = 20;

const PROBLEMS = {
  unread: 'has not been read, and may have failed',
  partial: 'is red, and was read only in part, so a failure may be missing',
  running: 'is still running',
  aborted: 'ended with no result',
};

function describeStale(gaps: Extract<Gap, { kind: 'stale' }>[]): Text {
  const jobs = gaps.slice(0, JOBS_NAMED).map(({ job }) => quote(job));
  const others = gaps.length > JOBS_NAMED && ` and ${count(gaps.length - JOBS_NAMED, 'other job')}`;
  const times = gaps.flatMap(({ since }) => since ?? []);
  const when = times.length > 0 ? `since ${minute(Math.min(...times))} UTC` : 'yet';
  return text`New runs of ${joined(', ', jobs)}${others} have not been looked for ${when}.`;
}

/** What is missing, in sentences. */
export function describeGaps(gaps: readonly Gap[]): Text[] {
  const stale = gaps.filter((gap) => gap.kind === 'stale');
  const ofRuns = gaps.filter((gap) => gap.kind !== 'stale');
  return [
    ...ofRuns
      .slice(0, MAX_RUNS_NAMED)
      .map(({ run, kind }) => text`The run of ${{ run }} from ${minute(run.startedAt)} UTC ${PROBLEMS[kind]}.`),
    ofRuns.length > MAX_RUNS_NAMED && `${ofRuns.length - MAX_RUNS_NAMED} more runs have no whole result either.`,
    stale.length > 0 && describeStale(stale),
  ].filter(Boolean);
}

/** What every answer has. `unknown` holds its `doubts` as plain text. */
export type Answered = { answer: Answer; doubts: Text[]; unknown: string[] };

export function answered(isNo: boolean, doubts: Text[]): Answered {
  return { answer: answerOf(isNo, doubts), doubts, unknown: doubts.map(plainText) };
}

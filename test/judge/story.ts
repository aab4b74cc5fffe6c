import type { Execution, Outcome } from '../../src/judge/execution.js';
import { showed } from '../../src/judge/execution.js';
import { judge } from '../../src/judge/judge.js';
import { asOf } from '../../src/judge/watch.js';
import { DAY, MINUTE } from '../../src/model/time.js';
import { authorOf } from '../../src/model/witness.js';

export const START = Date.UTC(2026, 4, 1);

const OUTCOMES: Record<string, Outcome> = {
  F: 'failed',
  R: 'flaked',
  P: 'passed',
  G: 'presumed',
  S: 'spared',
  A: 'absent',
  K: 'skipped',
  U: 'unread',
  W: 'flaked',
};
const KINDS = { fork: { lacksSecrets: true }, push: { isHeadAlone: true }, maintainer: { canPush: true } };
const WORD =
  /^([FRPGSAKUW])([\d+]+)?([a-z])?(?:~(\w+))?(?:\^(\w+))?(?:@(\w+))?(?::([\w-]+))?(?:\/([\w.-]+))?(?:\*(\d+))?$/;

/**
 * Runs, oldest first, ten minutes apart. A word is an outcome (Failed, Retried, Passed, Green with no names, Spared,
 * Absent, sKipped, Unread, Warning), then optionally a PR and a letter for its head (`1+2` is a batch), `~author`, `^kind`, `@base`, `:job`, `/branch` and `*times`.
 * Without a PR it is merged code, by default on a commit of its own. `+3d` lets days pass.
 * A kind is `fork`, `push` (the head alone), `queue` (its commit is its number and head) or `maintainer`.
 */
export function story(text: string) {
  const executions: Execution[] = [];
  let now = START;
  for (const word of text.trim().split(/\s+/)) {
    if (word.startsWith('+')) {
      now += Number.parseFloat(word) * DAY;
      continue;
    }
    const [, letter, numbers, head = 'a', author, kind, base, job = 'e2e', branch = 'main', times = '1'] =
      WORD.exec(word) ?? [];
    if (!letter) throw new Error(`cannot read ${word}`);
    const pulls = (numbers?.split('+') ?? []).map((number) => ({
      number: Number(number),
      sha: `${number}${head}`,
      author,
      ...KINDS[kind],
    }));
    for (let turn = 0; turn < Number(times); turn++) {
      const id = executions.length + 1;
      executions.push({
        outcome: OUTCOMES[letter],
        tests: 'FRPW'.includes(letter) ? [1] : [],
        isWarning: letter === 'W',
        run: {
          id,
          source: 'prow',
          job,
          build: String(id),
          bucket: 'logs',
          path: `${job}/${id}`,
          type: pulls.length > 1 || kind === 'queue' ? 'batch' : pulls.length > 0 ? 'presubmit' : 'periodic',
          startedAt: now,
          finishedAt: now + 8 * MINUTE,
          branch,
          base: kind === 'push' || base === 'unknown' ? null : (base ?? (pulls.length > 0 ? 'base' : `commit${id}`)),
          pulls,
        },
      });
      now += 10 * MINUTE;
    }
  }
  const seen = executions.filter(showed).map(({ run }) => run.startedAt);
  const affected = new Set(executions.filter(showed).map(({ run }) => run.job));
  const passes = executions
    .filter(({ run, outcome }) => !affected.has(run.job) && outcome === 'passed')
    .map(({ run }) => ({
      job: run.job,
      type: run.type,
      branch: run.branch,
      passes: 1,
      weight: 1,
      lastAt: run.startedAt,
      onMergedCode: run.pulls.length === 0,
      someAuthors: run.pulls.map(authorOf),
    }));
  return {
    executions: executions.filter(({ run }) => affected.has(run.job)),
    elsewhere: { failures: [], passes },
    unread: [],
    keptSince: 0,
    watches: watchesOf(executions, now),
    firstSeen: Math.min(...seen),
    lastSeen: Math.max(...seen),
    now,
  };
}

/** Every job has been watched all along. */
export function watchesOf(executions: Execution[], until: number) {
  const lastRuns = new Map(executions.map(({ run }) => [run.job, run.startedAt]));
  return [...lastRuns].map(([job, lastRunAt]) => ({
    source: 'prow',
    job,
    configured: true,
    since: 0,
    until,
    listedUntil: until,
    lastRunAt,
  }));
}

/** `changes` replace parts of the history, such as its `watches`. */
export function ruling(text: string, changes = {}) {
  const { now, ...history } = story(text);
  return judge({ ...history, ...changes }, now);
}

export function judged(text: string, changes = {}) {
  const { watches, now } = { ...story(text), ...changes };
  return asOf(ruling(text, changes).judgement, watches, now);
}

/** The record of the story's jobs, as if the service had stopped this many days before its end. */
export function stoppedFor(days: number, text: string) {
  const { executions, now } = story(text);
  return { watches: watchesOf(executions, now - days * DAY) };
}

/** A commit that closed the issue just before the first run on the base `fix`, and what the code host said of bases. */
export function fixIn(text: string, standings = {}) {
  const { executions } = story(text);
  const at = (executions.find(({ run }) => run.base === 'fix')?.run.startedAt ?? Number.NaN) - MINUTE;
  const fix = { commit: 'fix', pull: 9, repo: null, at, standings: { 'main@fix': 'contains', ...standings } };
  return { fix, bases: executions.map(({ run }) => run).filter(({ startedAt }) => startedAt > at) };
}

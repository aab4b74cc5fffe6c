import type { PassedLine, PassedStep, PassedTest } from '../../model/explanation.js';
import type { Pull } from '../../model/run.js';
import { type Instant, SECOND } from '../../model/time.js';
import { isCorroborated } from '../../model/witness.js';
import { digestOf, inOrder, keyOf } from './summary.js';
import type { Tally, Trace } from './trace.js';

/** A passing run of the test. `number` counts the run's baselines from 1. */
export type Baseline = { number: number; pulls: Pull[]; test: PassedTest };

export type KeyedTally = Tally & { what: string; key: string; isKnownObject: boolean };

/** A passing run, with the step that failed here. */
export type AlignedBaseline = Baseline & { step: PassedStep; index: number };

/** The failed test's lines beside those of passing runs. */
export type Comparison = {
  trace: Trace;
  /** The index of the phase that failed, and its start. */
  phase: number;
  start: Instant;
  /** All of the test's lines, and those from just before the step to the failure. */
  lines: KeyedTally[];
  window: KeyedTally[];
  /** Those that have the step, the most trusted first. */
  baselines: AlignedBaseline[];
  /** How often a passing run logged this at most: in the whole test, in the step and those next to it, or by its end. */
  timesInPassing(line: KeyedTally, where: 'test' | 'step' | 'so far'): number;
  /** Whether both the failed run and every passing run have this writer's log. */
  covers(writerDigest: string): boolean;
};

/** What a step waits for is often set off by the step before, and then begins before its `By`. */
export const EARLY = SECOND / 2;

export const keyIn = ({ what, object }: Pick<PassedLine, 'what' | 'object'>): string => `${what} ${object}`;

/** A step is found again by its text, and by how many steps with that text came before it. */
function aligned(baseline: Baseline, texts: string[]): AlignedBaseline[] {
  const occurrence = texts.filter((text) => text === texts.at(-1)).length;
  const found = baseline.test.steps.flatMap((step, index) => (step.text === texts.at(-1) ? { step, index } : []));
  const match = found[occurrence - 1] ?? found.at(-1);
  return match && baseline.test.writers.length > 0 ? [{ ...baseline, ...match }] : [];
}

export function compare(trace: Trace, failedAt: Instant, given: Baseline[]): Comparison {
  const { phases } = trace;
  // A spec that was retried has several failures.
  const failures = phases.flatMap(({ kind }, index) => (kind === 'step' ? [] : index));
  const failure = failures.find((index) => (phases[index]?.start ?? 0) >= failedAt - 2) ?? failures[0] ?? phases.length;
  const end = phases.findLastIndex(({ kind }, index) => index < failure && kind === 'step') + 1;
  const start = phases[end - 1]?.start ?? Number.NaN;
  const texts = phases.slice(0, end).map(({ text }) => digestOf(text));
  const withStep = given.flatMap((baseline) => aligned(baseline, texts));
  // Whoever opens a PR controls its logs, and so what a failure would seem to lack.
  const baselines = isCorroborated(withStep) ? withStep : [];

  const objects = new Set(given.flatMap(({ test }) => test.steps.flatMap(({ lines }) => lines.map((l) => l.object))));
  const lines = inOrder(trace.tallies()).map((tally): KeyedTally => {
    const key = keyOf(trace, tally);
    return { ...tally, what: key.what, key: keyIn(key), isKnownObject: objects.has(key.object) };
  });
  const writers = new Set([...trace.writers].map(digestOf));
  const counts = (choose: (baseline: AlignedBaseline) => PassedStep[]): Map<string, number>[] =>
    baselines.map((baseline) => countsOf(choose(baseline)));
  const passing = {
    'so far': counts(({ test, index }) => test.steps.slice(0, index + 1)),
    test: counts(({ test }) => test.steps),
    step: counts(({ test, index }) => test.steps.slice(Math.max(index - 1, 0), index + 2)),
  };
  return {
    trace,
    phase: end - 1,
    start,
    lines,
    window: lines.filter(({ phase, last }) => phase === end - 1 || (phase < end && last.time >= start - EARLY)),
    baselines,
    timesInPassing(line, where) {
      // An object that no passing run knows has a random name, unless it is another spec's.
      const key = line.isKnownObject || trace.isForeign(line) ? line.key : line.what;
      return Math.max(0, ...passing[where].map((counted) => counted.get(key) ?? 0));
    },
    covers: (writer) => writers.has(writer) && baselines.every(({ test }) => test.writers.includes(writer)),
  };
}

/** By key, and by what was said of any object. */
function countsOf(steps: PassedStep[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of steps.flatMap(({ lines }) => lines)) {
    for (const key of [keyIn(line), line.what]) counts.set(key, (counts.get(key) ?? 0) + line.count);
  }
  return counts;
}

import type { TestFailure } from '../model/results.js';
import { type Instant, MINUTE, SECOND } from '../model/time.js';
import { Trace } from './compare/trace.js';
import type { Entry } from './entry.js';
import { generatedNamesIn, isSystemNamespace, quotedNamesIn } from './names.js';
import { namespacesIn, type SpecRun } from './spec-runs.js';

/** What explaining needs of a failure. A run that failed with no test to blame has only a name and a message. */
export type Failed = Pick<TestFailure, 'name' | 'message'> & Partial<Omit<TestFailure, 'status'>>;

/** A failure, with what to look for in the logs and when. Times are NaN where the run tells none. */
export type Target = {
  failure: Failed;
  spec: SpecRun | null;
  trace: Trace;
  start: Instant;
  failedAt: Instant;
  /** How long its last assertion polled before it timed out. Null if it did not time out. */
  waited: number | null;
  /** The text of the step in which it failed. */
  step: string;
  /** Where Ginkgo tells of the failure. */
  mark: Entry | null;
  namespaces: string[];
  /** Names in its steps and message that a generator made, and so are its own. */
  generated: string[];
  /** Names that its steps or its error quote. Other specs may use them too. */
  quoted: string[];
};

/** A restart this long before a spec can still be felt in it: a lease lasts 15 s, and a rollout takes about as long again. */
export const LOOK_BACK = MINUTE;
export const LOOK_AHEAD = 2 * MINUTE;
const MAX_NAMES = 6;

export function timeoutIn(message: string): number | null {
  const [, seconds] = /\bTimed out after ([\d.]+)s/.exec(message) ?? [];
  return seconds ? Number(seconds) * SECOND : null;
}

export function targetOf(failure: Failed, specs: SpecRun[], ownOutput?: Trace): Target {
  // The log has milliseconds, and a report nanoseconds.
  const isItsMark = ({ time }: Entry): boolean => Math.abs(time - (failure.failedAt ?? Number.NaN)) <= 2;
  const namesakes = specs.filter(({ name }) => name === failure.name);
  const spec =
    [...namesakes, ...specs].find(({ failures }) => failures.some(isItsMark)) ??
    namesakes.find(({ hasFailed }) => hasFailed) ??
    namesakes[0] ??
    null;
  const failedAt = failure.failedAt ?? spec?.failures[0]?.time ?? spec?.end ?? Number.NaN;
  const waited = timeoutIn(failure.message);
  const starts = [failure.startedAt ?? Number.NaN, spec?.start ?? Number.NaN, failedAt - (waited ?? 0)];
  const start = Math.min(failedAt, ...starts.filter(Number.isFinite));
  const steps = (failure.steps ?? []).map(({ text }) => text);
  const told = [...steps, failure.message].join('\n');
  const named = [failure.namespace ?? [], namespacesIn(told)].flat().filter((name) => name !== 'default');
  const namespaces = spec?.namespaces.length ? spec.namespaces : [...new Set(named)].slice(0, 1);
  const isOwn = (name: string): boolean =>
    !isSystemNamespace(name) && !specs.some((other) => other.namespaces.includes(name)) && !namespaces.includes(name);
  const refused = failure.message.match(/"[^"\s]+\\?" (?:already exists|not found|is forbidden)/g) ?? [];
  const target = {
    failure,
    spec,
    trace:
      spec?.trace ?? (failedAt && failure.steps?.length ? undefined : ownOutput) ?? traceOfSteps(failure, failedAt),
    start,
    failedAt,
    waited,
    step: steps.at(-1) ?? '',
    mark: spec?.failures.find(isItsMark) ?? spec?.failures[0] ?? null,
    namespaces: namespaces.filter((name) => !isSystemNamespace(name)),
    generated: generatedNamesIn(told).filter(isOwn).slice(0, MAX_NAMES),
    quoted: quotedNamesIn([...refused, ...steps].join('\n'))
      .filter(isOwn)
      .slice(0, MAX_NAMES),
  };
  target.trace.settle(start, target.namespaces, spec?.ranAlone ?? false);
  return target;
}

/** For a failure that only a report tells of. */
function traceOfSteps({ steps = [] }: Failed, failedAt: Instant): Trace {
  const trace = new Trace();
  trace.writers.clear();
  for (const { text, at } of steps) trace.begin('step', text, at ?? Number.NaN);
  trace.begin('failure', '', failedAt);
  return trace;
}

/** The spec that its process ran last before it. */
export function predecessorOf({ spec }: Target, specs: SpecRun[]): SpecRun | null {
  if (!spec?.process) return null;
  const isEarlier = (other: SpecRun): boolean =>
    other.start && spec.start ? other.start < spec.start : specs.indexOf(other) < specs.indexOf(spec);
  const earlier = specs.filter(
    (other) => other.process === spec.process && /^[^[]/.test(other.name) && isEarlier(other),
  );
  const last = earlier.sort((a, b) => a.start - b.start || 0).at(-1);
  // Without `-v`, a log leaves out the specs that pass.
  const isAdjacent = last?.output?.lastLine === (spec.output?.firstLine ?? 0) - 1;
  return last && (isAdjacent || spec.start - last.end < 2 * SECOND) ? last : null;
}

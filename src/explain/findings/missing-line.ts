import type { Finding, PassedLine } from '../../model/explanation.js';
import { SECOND } from '../../model/time.js';
import { type AlignedBaseline, type Comparison, EARLY, type KeyedTally, keyIn } from '../compare/comparison.js';
import { gistOf } from '../compare/summary.js';
import { byTime, type Entry } from '../entry.js';
import { type Evidence, MAX_CITED } from '../evidence.js';
import { CLEAN_UP_NODE, withoutGenerated } from '../names.js';
import { cite } from '../quoting.js';

/** A line of a passing run. Its `delay` is from the start of the step that failed here, and negative if it came before. */
type Expected = Required<PassedLine> & { delay: number };

/** A routine line gives way to this many that follow it, and to more if it names no object. */
const GIVES_WAY = { withObject: 2.5, without: 8.5 };

/** Each line once, at its first time in the step or else just before it. A step's lines end where its clean-up's begin. */
function expectedIn({ test, step, index }: AlignedBaseline, inCleanUp: boolean): Map<string, Expected> {
  const lines = test.steps.slice(0, index + 1).flatMap((each) =>
    each.lines.flatMap(({ what, object, count, expected }) => {
      const delay = (expected?.delay ?? 0) + each.start - step.start;
      return expected?.isCleanUp === inCleanUp && delay >= -EARLY
        ? { what, object, count, expected, delay: each === step ? delay : Math.min(delay, -1) }
        : [];
    }),
  );
  return new Map([...new Map(lines.map((line) => [keyIn(line), line]))].sort(([, a], [, b]) => a.delay - b.delay));
}

const timesUntil = ({ test, index }: AlignedBaseline, key: string): number =>
  test.steps
    .slice(0, index + 1)
    .flatMap(({ lines }) => lines)
    .reduce((sum, line) => sum + (keyIn(line) === key ? line.count : 0), 0);

const sameAs = ({ lines }: Comparison, line: Expected): KeyedTally[] =>
  lines.filter(({ key, what, isKnownObject }) => key === keyIn(line) || (!isKnownObject && what === line.what));

/** Whether the failed run has the line: in the step, or just before it and as often as a passing run by the step's end. */
function isLogged(comparison: Comparison, line: Expected, isEarly: boolean): boolean {
  const { phase, start, baselines } = comparison;
  const same = sameAs(comparison, line);
  const earlier = same.filter((each) => each.phase < phase);
  if (same.some((each) => each.phase === phase) || (isEarly && earlier.length > 0)) return true;
  // What comes only with this run's clean-up is likely the clean-up of passing runs too.
  if (baselines.some(({ step }) => step.mayHoldCleanUp) && same.some((each) => each.phase > phase)) return true;
  const times = earlier.reduce((sum, each) => sum + each.count, 0);
  return (
    earlier.some(({ last }) => last.time >= start - EARLY) &&
    baselines.some((baseline) => times >= timesUntil(baseline, keyIn(line)))
  );
}

/** What this run says of the object in its place: an outcome that passing runs have not had by then, or its last word. */
function loggedInstead({ window, timesInPassing }: Comparison, { object }: Expected): Entry | undefined {
  const lines = window.filter(({ key }) => object !== '' && key.endsWith(` ${object}`));
  const other = lines.find((line) => line.outcome !== '' && timesInPassing(line, 'so far') === 0);
  return (
    other?.first ??
    lines
      .map(({ last }) => last)
      .sort(byTime)
      .at(-1)
  );
}

/** What every passing run logs in this step, and was due here, but never came. It is often only the symptom. */
export function missingLine({ comparison, failedAt, failure }: Evidence): Finding | null {
  const { baselines, trace, start, covers, phase } = comparison;
  const expected = baselines.map((baseline) => expectedIn(baseline, CLEAN_UP_NODE.test(failure.node ?? '')));
  if (!baselines[0] || trace.isPartial) return null;
  const usual = [...(expected[0] ?? [])].flatMap(([key, line]) => {
    const delays = expected.map((each) => each.get(key)?.delay ?? Number.NaN);
    if (delays.some(Number.isNaN) || !covers(line.expected.writer)) return [];
    return { ...line, delay: Math.max(...delays), isLogged: isLogged(comparison, line, Math.min(...delays) < 0) };
  });
  // A Go test has no clock. Its line was due if the test got to one that comes later.
  const reached = usual.findLastIndex((line) => line.isLogged && line.count === 1);
  const isDue = ({ delay }: Expected, index: number): boolean =>
    failedAt ? failedAt - start > SECOND + 2 * Math.max(delay, 0) : index < reached;
  const absent = usual.filter((line, index) => !line.isLogged && isDue(line, index));
  // Routine lines also differ with what the process has done before.
  const mayBeRoutine = usual.every(({ expected }) => expected.isRoutine);
  // Controllers merge events and skip states. An object that got to a later line was not held up at this one.
  const wasSkipped = (line: (typeof usual)[number]): boolean =>
    failedAt > 0 &&
    line.object !== '' &&
    usual.slice(usual.indexOf(line)).some((later) => later.isLogged && later.object === line.object);
  const isHeldUp = absent.some((line) => (mayBeRoutine || !line.expected.isRoutine) && !wasSkipped(line));
  const missing = absent.map((line, index) => ({
    ...line,
    place: index + Number(line.expected.isRoutine) * GIVES_WAY[line.object ? 'withObject' : 'without'],
  }));
  const ranked = missing.toSorted((a, b) => Number(a.delay < 0) - Number(b.delay < 0) || a.place - b.place);
  const [first] = ranked;
  if (!first || !isHeldUp) return null;
  // The earliest are nearest to the cause, and one that this run has nowhere is the surest.
  const surest = missing.find(
    (line) => !line.expected.isRoutine && sameAs(comparison, line).every((each) => each.phase > phase),
  );
  const instead = loggedInstead(comparison, first);
  const cited = [...new Set([...ranked.slice(0, 3), surest ?? first, ...ranked])]
    .slice(0, MAX_CITED - Number(Boolean(instead)))
    .map(({ expected: { file, line, text } }) => ({ file, line, text, baseline: baselines[0]?.number }));
  const who = ['The passing run logs', 'Both passing runs log'][baselines.length - 1];
  const where = failedAt ? (first.delay < 0 ? 'just before this step' : 'in this step') : 'in this test';
  const elsewhere = sameAs(comparison, first);
  const isLate = elsewhere.some((each) => each.phase > phase);
  const thisRun = isLate ? 'does not before it fails' : elsewhere.length > 0 ? 'does not' : 'never does';
  return {
    kind: 'missing',
    gist: gistOf('A line of passing runs is missing', first.expected.words),
    text: `${who ?? `All ${baselines.length} passing runs log`} ${withoutGenerated(first.expected.words)} ${where}. This run ${thisRun}.`,
    seconds: null,
    lines: [...cited, ...(instead ? [cite(instead)] : [])],
  };
}

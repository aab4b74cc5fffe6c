import type { Finding } from '../../model/explanation.js';
import { count } from '../../model/phrases.js';
import { SECOND } from '../../model/time.js';
import type { Comparison, KeyedTally } from '../compare/comparison.js';
import { inWords } from '../compare/meaning.js';
import { digestOf, gistOf } from '../compare/summary.js';
import { byTime } from '../entry.js';
import { type Evidence, finding, span } from '../evidence.js';
import { CONFLICT } from '../names.js';

/** Controllers meet an error and get over it all the time. */
const LEAST_REPEATS = 3;
/** A line that passing runs have too must come this many times as often. */
const TIMES_MORE = 5;
/** Before this, a line may be the late end of the step before, or lose a race that it usually wins. */
const SETTLED = SECOND;
const DID_NOT_HOLD = /^Failed after /;

const laterOnItsObject = ({ window }: Comparison, line: KeyedTally): KeyedTally[] =>
  window.filter(
    (other) => other.object === line.object && other.namespace === line.namespace && byTime(other.last, line.last) > 0,
  );

const isLastWord = (comparison: Comparison, line: KeyedTally): boolean =>
  line.object !== '' && laterOnItsObject(comparison, line).every(({ isError }) => isError);

/** It told of a state on the way to one that passing runs reach too. */
const isSuperseded = (comparison: Comparison, line: KeyedTally): boolean =>
  laterOnItsObject(comparison, line).some(
    (other) => other.shape === line.shape && comparison.timesInPassing(other, 'test') > 0,
  );

/** The lines of the step that can be compared, and that the failure's own message does not hold. */
function candidates({ comparison: { window, covers }, failure }: Evidence): KeyedTally[] {
  return window.filter(
    ({ isRecord, writer, message, unit, object }) =>
      isRecord && covers(digestOf(writer)) && (unit || object || !failure.message.includes(message)),
  );
}

const hasSettled = ({ failedAt }: Evidence, { first }: KeyedTally): boolean => failedAt - first.time >= SETTLED;

const comesFarMore = ({ timesInPassing }: Comparison, line: KeyedTally): boolean =>
  line.count >= LEAST_REPEATS && line.count > TIMES_MORE * timesInPassing(line, 'step');

function onlyHere(kind: 'error' | 'new', comparison: Comparison, lines: KeyedTally[]): Finding | null {
  const { timesInPassing } = comparison;
  const [line] = lines;
  if (!line) return null;
  const [here, there] = [count(line.count, 'time'), comesFarMore(comparison, line) ? timesInPassing(line, 'step') : 0];
  const where = timesInPassing(line, 'test') > 0 ? ' in this step' : '';
  return finding(kind, {
    gist: gistOf(`An unusual ${kind === 'error' ? 'error' : 'line'}`, inWords(line.first)),
    text:
      there > 0
        ? `This run logs ${inWords(line.first)} ${here} in this step, and a passing run at most ${count(there, 'time')}.`
        : `Only this run logs ${inWords(line.first)}${where}${line.count > 1 ? `, ${here}` : ''}.`,
    lines: lines.map(({ first }) => first),
  });
}

/** An error that passing runs lack, and that came again and again or was the last word on its object. */
export function newError(evidence: Evidence): Finding | null {
  const { comparison } = evidence;
  if (comparison.baselines.length === 0) return repeatedError(evidence);
  const errors = candidates(evidence).filter(
    (line) =>
      line.isError &&
      // A spec that did not wait may well have failed of the error at once.
      (evidence.waited === null || hasSettled(evidence, line)) &&
      (comesFarMore(comparison, line) ||
        (comparison.timesInPassing(line, 'step') === 0 &&
          isLastWord(comparison, line) &&
          !CONFLICT.test(line.reason) &&
          !comparison.trace.isForeign(line))),
  );
  const repeats = (line: KeyedTally): number => Number(line.count >= LEAST_REPEATS);
  return onlyHere(
    'error',
    comparison,
    errors.sort((a, b) => repeats(b) - repeats(a)),
  );
}

/** With nothing to compare, an error counts only if it kept coming, on the spec's own object, while the spec waited. */
function repeatedError(evidence: Evidence): Finding | null {
  const { comparison, waited, namespaces } = evidence;
  const errors = comparison.window.filter(
    (line) =>
      line.isError &&
      line.count >= LEAST_REPEATS &&
      namespaces.includes(line.namespace) &&
      line.last.time - line.first.time >= (waited ?? Number.NaN) / 3,
  );
  const [line] = errors;
  if (!line) return null;
  return finding('error', {
    gist: gistOf('An unusual error', inWords(line.first)),
    text: `This run logs ${inWords(line.first)} ${count(line.count, 'time')} in ${span(line.last.time - line.first.time)} of the spec's wait.`,
    lines: errors.map(({ first }) => first),
  });
}

/** A line that is no error and that no passing run has, or a reason that is given far more often than there. */
export function newLine(evidence: Evidence): Finding | null {
  const { comparison } = evidence;
  if (comparison.baselines.length === 0) return null;
  const { phase, timesInPassing } = comparison;
  const isNew = (line: KeyedTally): boolean =>
    (hasSettled(evidence, line) || (!evidence.failedAt && line.reason !== '')) &&
    (timesInPassing(line, 'test') === 0 || (line.reason !== '' && comesFarMore(comparison, line)));
  // `Consistently` fails as soon as something happens that should not have yet.
  const isTooSoon = (line: KeyedTally): boolean =>
    DID_NOT_HOLD.test(evidence.failure.message) &&
    line.outcome !== '' &&
    line.namespace !== '' &&
    timesInPassing(line, 'so far') === 0;
  const lines = candidates(evidence)
    .filter((line) => !line.isError && (line.phase === phase || line.reason !== '') && !isSuperseded(comparison, line))
    .filter((line) => isNew(line) || isTooSoon(line))
    // One passing run shows only one of the ways in which a race can go.
    .filter((line) => comparison.baselines.length > 1 || line.count >= LEAST_REPEATS);
  return onlyHere(
    'new',
    comparison,
    lines.sort((a, b) => Number(b.reason !== '') - Number(a.reason !== '')),
  );
}

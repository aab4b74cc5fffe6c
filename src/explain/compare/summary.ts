import { createHash } from 'node:crypto';
import { withoutControls } from '../../extract/clean-text.js';
import type { ExpectedLine, PassedStep, PassedTest } from '../../model/explanation.js';
import type { Instant } from '../../model/time.js';
import { byTime } from '../entry.js';
import { DELETION } from '../names.js';
import { cite } from '../quoting.js';
import { inWords, steady } from './meaning.js';
import { OWN_OUTPUT, type Tally, type Trace } from './trace.js';

/** Raise it when a line's key changes, so that stored summaries are made again. */
export const SUMMARY_VERSION = 1;
/** Only a step's first lines can be the first that a failed run lacks. */
const QUOTED_A_STEP = 30;
const MAX_QUOTED = 400;

/** Keys are stored as digests, so that a summary holds no text but its masked citations. */
export const digestOf = (text: string): string => createHash('sha256').update(text).digest('base64url').slice(0, 8);

/** The gist of a finding about one line, the same whichever run's words these are. */
export const gistOf = (claim: string, words: string): string => `${claim} (${digestOf(steady(words))})`;

/** What a line says and of which object, as another run of the test would say it too. */
export function keyOf({ namespaces }: Trace, tally: Tally): { what: string; object: string } {
  const anonymous = (text: string): string =>
    namespaces.reduce((rest, namespace) => rest.replaceAll(steady(namespace), '*'), text);
  return {
    what: digestOf(`${tally.writer} ${anonymous(`${tally.shape} ${tally.outcome}`)}`),
    object: tally.object && digestOf(anonymous(steady(tally.object))),
  };
}

/** Masking is slow and few lines are ever cited, so a line is quoted only when it is read or stored. */
function expectedOf({ writer, first, verbosity, object }: Tally, start: Instant, isCleanUp: boolean): ExpectedLine {
  return {
    writer: digestOf(writer),
    delay: first.time - start || 0,
    isRoutine: (verbosity ?? 0) > 2 || object === '',
    isCleanUp,
    file: withoutControls(first.file),
    line: first.line,
    get words() {
      return inWords(first);
    },
    get text() {
      return cite(first).text;
    },
  };
}

export const inOrder = (tallies: Tally[]): Tally[] => tallies.toSorted((a, b) => byTime(a.first, b.first) || 0);

/** All that a comparison needs of a passing test. `cleanUp` is when its clean-up began, or NaN if nothing tells. */
export function summaryOf(trace: Trace, cleanUp: Instant, sought: string[]): PassedTest {
  const { phases, writers, longest } = trace;
  const tallies = inOrder(trace.tallies());
  const steps = phases.map(({ text, start }, index): PassedStep => {
    const lines = tallies.filter(({ phase }) => phase === index);
    const isLast = index === phases.length - 1;
    const guess = isLast ? lines.find(({ message }) => DELETION.test(message))?.first.time : undefined;
    const isCleanUp = ({ first }: Tally): boolean => first.time >= (cleanUp || (guess ?? Number.NaN));
    const usable = lines.filter((line) => line.isRecord && !line.isError && !trace.isForeign(line));
    const expected = [false, true].flatMap((wanted) =>
      usable
        .filter((line) => isCleanUp(line) === wanted)
        .slice(0, Math.min(QUOTED_A_STEP, Math.ceil(MAX_QUOTED / phases.length))),
    );
    return {
      text: digestOf(text),
      start: start - (phases[0]?.start ?? start) || 0,
      mayHoldCleanUp: isLast && !cleanUp && !guess,
      lines: lines.map((line) => ({
        count: line.count,
        ...keyOf(trace, line),
        ...(expected.includes(line) && { expected: expectedOf(line, start, isCleanUp(line)) }),
      })),
    };
  });
  return {
    version: SUMMARY_VERSION,
    sought: sought.map(digestOf),
    writers: [...writers].filter((writer) => writer !== OWN_OUTPUT || tallies.length > 0).map(digestOf),
    steps,
    pauses: Object.fromEntries([...longest].map(([pair, milliseconds]) => [digestOf(pair), milliseconds])),
  };
}

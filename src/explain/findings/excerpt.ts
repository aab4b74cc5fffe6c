import type { Finding } from '../../model/explanation.js';
import type { KeyedTally } from '../compare/comparison.js';
import { OWN_OUTPUT } from '../compare/trace.js';
import { type Evidence, finding, MAX_CITED } from '../evidence.js';
import { CRASH, troubleIn } from '../trouble.js';
import { openingOf } from '../unmarked-output.js';

/** A test that reports trouble knows more of its failure than the controllers that log beside it. */
const OF_THE_TEST = /^\S*_test\.go /;
/** Each line of trouble that comes later takes this share off a line's worth, up to `MAX_FADING`. */
const FADING = 0.02;
const MAX_FADING = 0.4;
const PLAIN_TROUBLE = 1.5;
/** Of lines of trouble that begin with the same words. */
const MAX_ALIKE = 2;

/**
 * The lines of the test's own output that read like trouble, and then its last ones. It claims nothing.
 * `besideAClaim`, it has only plain trouble that the failure's message does not tell.
 */
export function excerpt({ comparison, failedAt, failure }: Evidence, besideAClaim: boolean): Finding | null {
  const { trace, lines, phase, timesInPassing } = comparison;
  const isMessage = (line: KeyedTally): boolean => trace.phases[line.phase]?.kind === 'message';
  const isAfter = (line: KeyedTally): boolean =>
    trace.lastLine > 0 ? line.first.line > trace.lastLine : line.phase > phase && !isMessage(line);
  // After a spec's failure comes its clean-up. A Go test may go on, or dump the state of its cluster.
  const latestFirst = lines
    .filter((line) => line.writer === OWN_OUTPUT && !(failedAt && isAfter(line)))
    .sort((a, b) => Number(isAfter(a)) - Number(isAfter(b)) || b.last.line - a.last.line);
  const rated: { line: KeyedTally; worth: number }[] = [];
  const jobError = failure.framework ? null : openingOf(failure.message);
  const seen = new Map<string, number>();
  let later = 0;
  for (const line of latestFirst) {
    const trouble = timesInPassing(line, 'test') > 0 ? 0 : troubleIn(line);
    if (trouble === 0 && line.phase > phase) continue;
    if (besideAClaim && (trouble < PLAIN_TROUBLE || line.phase > phase || failure.message.includes(line.message)))
      continue;
    const [same, alike] = [
      `${line.shape.slice(0, 120)} ${line.outcome.slice(0, 80)}`,
      line.shape.slice(0, line.shape.indexOf(' ') + 20),
    ];
    if (seen.has(same) || (seen.get(`~${alike}`) ?? 0) >= MAX_ALIKE) continue;
    seen.set(same, 1);
    if (trouble > 0) seen.set(`~${alike}`, (seen.get(`~${alike}`) ?? 0) + 1);
    const fading = Math.min(FADING * later, MAX_FADING);
    later += Number(trouble >= PLAIN_TROUBLE);
    const worth = trouble * (OF_THE_TEST.test(line.shape) ? 1.5 : 1) * (1 - fading);
    if (jobError && line.last.says.includes(jobError)) rated.push({ line, worth: Number.MAX_VALUE });
    else rated.push({ line, worth: isAfter(line) && !CRASH.test(line.last.says) ? worth / 3 : worth });
  }
  const chosen = rated.sort((a, b) => b.worth - a.worth).slice(0, MAX_CITED);
  if (chosen.length === 0) return null;
  const troubled = chosen.filter(({ worth }) => worth > 0).length;
  const what =
    troubled === 0
      ? 'its last lines'
      : `lines that read like trouble${troubled < chosen.length ? ', then its last' : ''}`;
  return finding('excerpt', {
    gist: 'An excerpt',
    text: `From its own output, ${what}. This excerpt may not show the cause.`,
    lines: chosen.map(({ line }) => line.last),
  });
}

import type { Finding } from '../../model/explanation.js';
import { words } from '../../model/phrases.js';
import { maskedMeaningOf } from '../compare/meaning.js';
import { digestOf, gistOf } from '../compare/summary.js';
import { type Pause, pairOf } from '../compare/trace.js';
import { type Evidence, finding, span } from '../evidence.js';
import { quote } from '../quoting.js';

const TIMES_SLOWER = 10;

/** One reconcile or cycle stood still during the step. Its end may lie past the failure. */
export function slow({ comparison, failedAt, waited }: Evidence): Finding | null {
  const { trace, start, baselines } = comparison;
  const usual = (pause: Pause): number =>
    Math.max(-1, ...baselines.map(({ test }) => test.pauses[digestOf(pairOf(pause))] ?? -1));
  const withinStep = ({ from, to }: Pause): number =>
    Math.min(to.entry.time, failedAt || to.entry.time) - Math.max(from.entry.time, start || 0);
  const [pause] = trace.longPauses
    // A loop that waits for work repeats its line, or says that it waits.
    .filter(
      ({ from, to }) =>
        from.shape !== to.shape && from.idles !== 'after' && to.idles !== 'before' && !trace.isForeign(from),
    )
    .filter((each) =>
      usual(each) < 0
        ? waited !== null && withinStep(each) >= waited / 2
        : each.milliseconds > TIMES_SLOWER * usual(each) && withinStep(each) >= Math.max(waited ?? 0, 1) / 10,
    )
    .sort((a, b) => withinStep(b) - withinStep(a));
  if (!pause) return null;
  const { from, to, milliseconds } = pause;
  const stretch = [from, to].map(({ entry }) => quote(maskedMeaningOf(entry).message)).join(' to ');
  const longest = usual(pause);
  const inPassing = longest === 0 ? 'under 1 ms' : `at most ${longest < 100 ? `${longest} ms` : span(longest)}`;
  return finding('slow', {
    gist: gistOf('A controller was slow', stretch),
    text: words(
      `From ${stretch} took ${span(milliseconds)}.`,
      longest >= 0 && `In passing runs it takes ${inPassing}.`,
    ),
    milliseconds,
    lines: [to.entry, from.entry],
  });
}

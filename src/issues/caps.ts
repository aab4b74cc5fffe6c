import type { IssuesConfig } from '../config/config.js';
import type { Judgement } from '../model/judgement.js';

/** Our issues that are open now, and those that we opened in the last day. */
type Usage = { open: number; openedToday: number };
type Caps = Pick<IssuesConfig, 'max_open' | 'max_per_day'>;
type Capped<Candidate> = { candidate: Candidate; action: 'open' | 'hold'; reason: string };

function capReached({ open, openedToday }: Usage, { max_open, max_per_day }: Caps): string | null {
  if (open >= max_open) return `Held until an issue closes: max_open is ${max_open}.`;
  if (openedToday >= max_per_day) return `Held for another day: max_per_day is ${max_per_day}.`;
  return null;
}

/** Worst first. A breakage is never held, but uses up room like any other issue. */
export function applyCaps<Candidate extends { judgement: Judgement }>(
  candidates: readonly Candidate[],
  usage: Usage,
  caps: Caps,
): Capped<Candidate>[] {
  let opened = 0;
  return candidates
    .toSorted(({ judgement: a }, { judgement: b }) => b.rank - a.rank || a.firstSeen - b.firstSeen)
    .map((candidate) => {
      const { verdict, summary } = candidate.judgement;
      const held = capReached({ open: usage.open + opened, openedToday: usage.openedToday + opened }, caps);
      if (held && verdict !== 'broken') return { candidate, action: 'hold', reason: held };
      opened++;
      return { candidate, action: 'open', reason: summary };
    });
}

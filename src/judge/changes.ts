import { groupBy } from '../model/group-by.js';
import type { RunRef } from '../model/run.js';
import { codeOf, isCorroborated } from '../model/witness.js';
import { compareText, laneOf } from './execution.js';

export type TestedRun = Pick<RunRef, 'id' | 'job' | 'branch' | 'base' | 'pulls' | 'startedAt'> & { isCrowded: boolean };

/** `masked`: its tests failed from another cause. Null: they did not run. */
export type Result = 'failed' | 'passed' | 'masked' | null;

export type Track = {
  /** The runs in which a flake showed. */
  failedIn: readonly TestedRun[];
  /** The ids of those in which a retry then passed. */
  retriedIn: ReadonlySet<number>;
  resultIn: (run: TestedRun) => Result;
};

/** How often two flakes went from passing to failing, or back: both at once, and one without the other. */
export type Changes = { shared: number; lone: number };

/** Tests in a row of two flakes, which all gave the same. `failing` says which of the two failed. */
type Spell = { failing: 'neither' | 'first' | 'second' | 'both'; length: number; runs: TestedRun[] };

/** The code tested, not the run: one bad commit fails several jobs. */
export const occasionOf = (run: TestedRun): string => codeOf(run) ?? `run ${run.id}`;

/** `lanes` holds the runs of each job and branch, and `places` each run's place among all. */
export type Timeline = { lanes: ReadonlyMap<string, TestedRun[]>; places: ReadonlyMap<number, number> };

/** In the order of their bases, so that a late run of old code does not look like a fix. */
export function timelineOf(runs: readonly TestedRun[]): Timeline {
  const byTime = runs.toSorted((a, b) => a.startedAt - b.startedAt || compareText(a.job, b.job));
  const ordered = [...groupBy(byTime, (run) => run.base ?? run).values()].flat();
  return { lanes: groupBy(ordered, laneOf), places: new Map(ordered.map(({ id }, place) => [id, place])) };
}

/** Null if the results say nothing: what hides a failure may as well hide a pass. */
function whichFailed(first: Result, second: Result): Spell['failing'] | null {
  if (first === 'failed') return second === 'failed' ? 'both' : 'first';
  if (second === 'failed') return 'second';
  return first === 'passed' && second === 'passed' ? 'neither' : null;
}

function extend(spells: Spell[], next: Spell): void {
  const last = spells.at(-1);
  if (last?.failing !== next.failing) spells.push(next);
  else {
    last.length += next.length;
    last.runs.push(...next.runs);
  }
}

/** Pairs each result of `a` in its lane with one of `b` in its own, on the same code. Mostly they are of one run. */
function spellsOf(a: Track, b: Track, [laneA, laneB]: [string, string], { lanes, places }: Timeline): Spell[] {
  const [ofA, ofB] = [lanes.get(laneA) ?? [], lanes.get(laneB) ?? []];
  const runs = ofA === ofB ? ofA : [...ofA, ...ofB].sort((x, y) => (places.get(x.id) ?? 0) - (places.get(y.id) ?? 0));
  const spells: Spell[] = [];
  const unpaired = new Map<string, [Result, Result]>();
  for (const run of runs) {
    const [occasion, lane] = [occasionOf(run), laneOf(run)];
    const [earlierA = null, earlierB = null] = unpaired.get(occasion) ?? [];
    const first = (lane === laneA ? a.resultIn(run) : null) ?? earlierA;
    const second = (lane === laneB ? b.resultIn(run) : null) ?? earlierB;
    if (first === null || second === null) {
      unpaired.set(occasion, [first, second]);
      continue;
    }
    unpaired.delete(occasion);
    const failing = whichFailed(first, second);
    if (failing) extend(spells, { failing, length: 1, runs: [run] });
  }
  return spells;
}

const isApart = ({ failing }: Spell): boolean => failing === 'first' || failing === 'second';

/** One stray result, or one author's, is no change if things go on as before, or may yet. */
function withoutStrays(spells: readonly Spell[]): Spell[] {
  const kept: Spell[] = [];
  for (const [index, spell] of spells.entries()) {
    const [before, after] = [spells[index - 1], spells[index + 1]];
    const isBrief = spell.length === 1 || !isCorroborated(spell.runs);
    const isStray = isApart(spell) && isBrief && (!before || !after || before.failing === after.failing);
    if (!isStray) extend(kept, { ...spell, runs: [...spell.runs] });
  }
  return kept;
}

/** The lanes in which both failed. If there is none, the one where each most often met the other: one commit may break two jobs. */
function lanePairs(a: Track, b: Track): [string, string][] {
  const lanesOf = ({ failedIn }: Track): string[] =>
    [...groupBy(failedIn, laneOf)]
      .sort(([x, ofX], [y, ofY]) => ofY.length - ofX.length || compareText(x, y))
      .map(([lane]) => lane);
  const lanesOfB = lanesOf(b);
  const common = lanesOf(a).filter((lane) => lanesOfB.includes(lane));
  if (common.length > 0) return common.map((lane) => [lane, lane]);
  const whereMet = (track: Track, other: Track): Track => {
    const occasions = new Set(other.failedIn.map(occasionOf));
    return { ...track, failedIn: track.failedIn.filter((run) => occasions.has(occasionOf(run))) };
  };
  const [[ofA], [ofB]] = [lanesOf(whereMet(a, b)), lanesOf(whereMet(b, a))];
  return ofA && ofB ? [[ofA, ofB]] : [];
}

/**
 * The changes of two flakes, from one test of both to the next, for each job and branch. Jobs are not mixed, or one
 * that is broken and one that is not would look like a change at every run.
 */
export function changesOf(a: Track, b: Track, timeline: Timeline): Changes[] {
  const lanes = lanePairs(a, b).map((pair) => withoutStrays(spellsOf(a, b, pair, timeline)));
  // One author's PRs can pass whatever they like.
  const havePassed = isCorroborated(lanes.flat().flatMap(({ failing, runs }) => (failing === 'neither' ? runs : [])));
  return lanes.map((spells) => {
    const steps = spells.flatMap((spell, index) => spells.slice(index + 1, index + 2).map((next) => [spell, next]));
    const lone = steps.filter((step) => step.some(isApart)).length;
    return { shared: havePassed ? steps.length - lone : 0, lone };
  });
}

import { groupBy } from '../model/group-by.js';
import { MIN_BREAKAGE_LENGTH, QUIET_PERIOD, WINDOW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { isCorroborated } from '../model/witness.js';
import { changesOf, occasionOf, type TestedRun, type Timeline, type Track, timelineOf } from './changes.js';
import { compareText, laneOf } from './execution.js';

/** Back from a flake's own last failure. A window that ended now would empty while the flakes are still live. */
export const TOGETHER_WINDOW = QUIET_PERIOD + WINDOW;
const MIN_SHARED = 2;
/** Of the occasions on which both ran and either failed. */
const MAX_SHARE_APART = 0.1;
/** After this many shared occasions, one apart is forgiven. */
const SHARED_TO_FORGIVE = 3;

/** A flake that has or deserves an issue. */
export type Contender = Track & {
  id: string;
  hasIssue: boolean;
  firstSeen: Instant;
  /** The flake whose issue lists it as a follower. */
  listedBy?: string | undefined;
  /** The flakes whose issues it was split from. */
  splitFrom?: readonly string[] | undefined;
  /** When it was resolved, or its issue was closed or deleted. */
  endedAt?: Instant | undefined;
};

type Failing = Pick<Contender, 'id' | 'failedIn'> & { occasions: Map<string, TestedRun[]> };
type Placed = Contender & Failing & { place: number };

const passedIn = (flake: Track) => (run: TestedRun) => flake.resultIn(run) === 'passed';

/**
 * How often two flakes failed together and apart on one occasion. Merged code that does not change is tested again and
 * again, so there each run that both failed counts, and so does each in which one failed and the other passed.
 */
function compareOn(occasion: string, a: Placed, b: Placed, runs: readonly TestedRun[]): [number, number] {
  const [ofA, ofB] = [a.occasions.get(occasion), b.occasions.get(occasion)];
  if (!ofA || !ofB) return [0, Number(runs.some(passedIn(ofA ? b : a)))];
  const both = ofA.filter(({ id }) => ofB.some((run) => run.id === id));
  const alone = ofA.filter(passedIn(b)).length + ofB.filter(passedIn(a)).length;
  if (ofA[0]?.pulls.length === 0) return [Math.max(both.length, Number(alone === 0)), alone];
  return both.length > 0 || alone === 0 ? [1, 0] : [0, 1];
}

/** Two flakes that seldom run on the same code have little chance to fail apart, and may meet twice by accident. */
const overlap = (shared: number, a: Failing, b: Failing): boolean =>
  2 * shared >= Math.min(a.occasions.size, b.occasions.size);

/** The ids of those that may fit another, going by failures alone. Only their passes are worth loading. */
export function likelyCompanions(flakes: readonly Pick<Contender, 'id' | 'failedIn'>[]): Set<string> {
  const failing = flakes.map(
    ({ id, failedIn }): Failing => ({ id, failedIn, occasions: groupBy(failedIn, occasionOf) }),
  );
  const failingOn = groupBy(
    failing.flatMap((flake) => [...flake.occasions.keys()].map((occasion) => ({ occasion, flake }))),
    ({ occasion }) => occasion,
  );
  const ids = new Set<string>();
  for (const flake of failing) {
    const met = new Map<Failing, { occasions: number; runs: number }>();
    for (const [occasion, { length }] of flake.occasions) {
      for (const { flake: other } of failingOn.get(occasion) ?? []) {
        const { occasions = 0, runs = 0 } = met.get(other) ?? {};
        if (other !== flake) met.set(other, { occasions: occasions + 1, runs: runs + length });
      }
    }
    const mayBeVictim = flake.failedIn.every(({ isCrowded }) => isCrowded);
    for (const [other, { occasions, runs }] of met) {
      if ((runs >= MIN_SHARED || mayBeVictim) && overlap(occasions, flake, other)) ids.add(flake.id).add(other.id);
    }
  }
  return ids;
}

/** Counts both directions, so that a chronic failure swallows nothing. */
function seldomFailApart(a: Placed, b: Placed, runsOf: ReadonlyMap<string, TestedRun[]>): boolean {
  if (!overlap([...a.occasions.keys()].filter((occasion) => b.occasions.has(occasion)).length, a, b)) return false;
  const common = [...a.occasions].flatMap(([occasion, runs]) => (b.occasions.has(occasion) ? runs : []));
  if (common.length < MIN_SHARED || !isCorroborated(common)) return false;
  let [shared, apart] = [0, 0];
  for (const occasion of new Set([...a.occasions.keys(), ...b.occasions.keys()])) {
    const [together, alone] = compareOn(occasion, a, b, runsOf.get(occasion) ?? []);
    shared += together;
    apart += alone;
  }
  if (shared < MIN_SHARED) return false;
  return apart <= Math.max(MAX_SHARE_APART * (shared + apart), Number(shared >= SHARED_TO_FORGIVE));
}

/**
 * Two breakages that overlap fail on the same code day after day, which says nothing. It takes a change that they
 * share, and no job on which they mostly changed alone.
 * Where neither has changed alone, it is enough that both passed on a retry, or that an issue lists them: the change that
 * joined them may be pruned.
 */
function changeTogether(flake: Placed, lead: Placed, timeline: Timeline): boolean {
  const changes = changesOf(flake, lead, timeline);
  const wereJoined = flake.listedBy !== undefined && [lead.id, lead.listedBy].includes(flake.listedBy);
  const wereRetried = isCorroborated(
    flake.failedIn.filter(({ id }) => flake.retriedIn.has(id) && lead.retriedIn.has(id)),
  );
  if ((wereJoined || wereRetried) && changes.every(({ lone }) => lone === 0)) return true;
  return changes.some(({ shared, lone }) => shared > lone) && changes.every(({ shared, lone }) => shared >= lone);
}

/**
 * Whether it has gone on failing without the lead: since the lead's end, or else where the lead used to fail. A lead
 * whose test was deleted or skipped never passes, so the two are never seen apart.
 */
function outlives(flake: Placed, { failedIn, endedAt = Infinity }: Placed): boolean {
  const lastFailedAt = failedIn.reduce((last, { startedAt }) => Math.max(last, startedAt), 0);
  const [lanes, later] = [new Set(failedIn.map(laneOf)), flake.failedIn.filter((run) => run.startedAt > lastFailedAt)];
  const goesOn = (needed: number, runs: TestedRun[]): boolean => runs.length >= needed && isCorroborated(runs);
  const afterEnd = later.filter(({ startedAt }) => startedAt > endedAt);
  const inItsPlace = later.filter((run) => lanes.has(laneOf(run)));
  return goesOn(MIN_SHARED, afterEnd) || goesOn(MIN_BREAKAGE_LENGTH, inItsPlace);
}

/**
 * An outage fells other tests each time, so its victims never fit each other. One that has failed only in a crowd shows
 * no cause of its own, and follows a lead that mostly fails in crowds too, and failed with it at least half the time.
 * They must share a change, since enough breakages make a crowd of every run.
 */
function isVictimOf(victim: Placed, lead: Placed, timeline: Timeline): boolean {
  if (!victim.failedIn.every(({ isCrowded }) => isCrowded)) return false;
  const isOutage = 2 * lead.failedIn.filter(({ isCrowded }) => isCrowded).length > lead.failedIn.length;
  const common = [...victim.occasions.keys()].filter((occasion) => lead.occasions.has(occasion));
  if (!isOutage || 2 * common.length < victim.occasions.size || !isCorroborated(victim.failedIn)) return false;
  return changesOf(victim, lead, timeline).some(({ shared }) => shared > 0);
}

/**
 * Which flakes share another's issue, since they start and stop failing together: each follower's lead, by id. `runs`
 * are those of the jobs and occasions on which any failed. A flake is compared only with leads, so that an outage
 * chains nothing. The order never depends on rank, which changes daily.
 */
export function assignLeads(contenders: readonly Contender[], runs: readonly TestedRun[]): Map<string, string> {
  const [runsOf, timeline] = [groupBy(runs, occasionOf), timelineOf(runs)];
  const ordered = contenders.toSorted(
    (a, b) => Number(b.hasIssue) - Number(a.hasIssue) || a.firstSeen - b.firstSeen || compareText(a.id, b.id),
  );
  const leadsOn = new Map<string, Placed[]>();
  const leadOf = new Map<string, string>();
  for (const [place, contender] of ordered.entries()) {
    const placed = { ...contender, place, occasions: groupBy(contender.failedIn, occasionOf) };
    const occasions = [...placed.occasions.keys()];
    const met = contender.hasIssue ? [] : occasions.flatMap((occasion) => leadsOn.get(occasion) ?? []);
    const leads = [...new Set(met)]
      .filter(({ id }) => !contender.splitFrom?.includes(id))
      .sort((a, b) => a.place - b.place);
    const follows = (lead: Placed): boolean =>
      seldomFailApart(placed, lead, runsOf) && !outlives(placed, lead) && changeTogether(placed, lead, timeline);
    const lead =
      leads.find(follows) ?? leads.find((each) => isVictimOf(placed, each, timeline) && !outlives(placed, each));
    if (lead) leadOf.set(contender.id, lead.id);
    else for (const occasion of occasions) leadsOn.set(occasion, [...(leadsOn.get(occasion) ?? []), placed]);
  }
  return leadOf;
}

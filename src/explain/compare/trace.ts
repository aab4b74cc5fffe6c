import { type Instant, SECOND } from '../../model/time.js';
import type { Entry } from '../entry.js';
import { isGenerated, mentions } from '../names.js';
import { type Meaning, meaningOf, steady } from './meaning.js';

/** The writer of a test's own output, and of the controllers that run inside its process. */
export const OWN_OUTPUT = '';

/** A stretch of a test: a `By` step, what follows a failure, or the failure's message. */
export type Phase = { kind: 'step' | 'failure' | 'message'; text: string; start: Instant };

/** The lines of one phase that say the same about one object. */
export type Tally = Meaning & { writer: string; phase: number; count: number; first: Entry; last: Entry };

/** The time between two successive lines of one reconcile or cycle. */
export type Pause = { from: Moment; to: Moment; milliseconds: number };
type Moment = Meaning & { entry: Entry };

const LEAST_SLOW = 2 * SECOND;
const MAX_PHASES = 500;
const MAX_TALLIES = 3000;
const MAX_UNITS = 500;
const MAX_PAUSES = 500;

export const pairOf = ({ from, to }: Pause): string => `${from.shape}\n${to.shape}`;

/** Sets the key as the newest, and drops the oldest of too many. True if one was dropped. */
function remember<Value>(map: Map<string, Value>, key: string, value: Value, limit: number): boolean {
  map.delete(key);
  map.set(key, value);
  return map.size > limit && map.delete(map.keys().next().value ?? '');
}

/** What was logged during one test in one run, step by step, in bounded memory. Failed and passing runs are traced alike. */
export class Trace {
  readonly phases: Phase[] = [{ kind: 'step', text: '', start: Number.NaN }];
  /** The logs that were read in full and cover the test. */
  readonly writers = new Set([OWN_OUTPUT]);
  /** The longest pause between each two kinds of line, and each pause that may be slow. */
  readonly longest = new Map<string, number>();
  readonly longPauses: Pause[] = [];
  namespaces: string[] = [];
  /** Of a whole job's log: the line at which the job last gave up. */
  lastLine = 0;
  /** No other spec ran meanwhile, so a line on an object with no namespace is about one of this spec's. */
  ranAlone = false;
  /** Lines were dropped, so that the lack of one proves nothing. */
  isPartial = false;
  private readonly all = new Map<string, Tally>();
  private readonly units = new Map<string, Moment>();

  /** A `By` inside a polled function is printed at each try, and is one step. */
  begin(kind: Phase['kind'], text: string, start: Instant): void {
    const [phase, current] = [{ kind, text: steady(text), start }, this.phases.at(-1)];
    if (current?.kind === kind && current.text === phase.text) return;
    if (this.phases.length < MAX_PHASES || kind !== 'step') this.phases.push(phase);
    else this.isPartial = true;
  }

  /** What is known only when the test's whole output has been read. */
  settle(start: Instant, namespaces: string[], ranAlone: boolean): void {
    this.phases[0] = { kind: 'step', text: '', start };
    this.namespaces = namespaces;
    this.ranAlone = ranAlone;
  }

  /** A line of the test's own output, which belongs to the phase that it is printed in. */
  add(entry: Entry): void {
    // Frames of a stack trace, and the brackets of a dump.
    if (/\S\s+\S/.test(entry.says)) this.count(entry, meaningOf(entry), OWN_OUTPUT, this.phases.length - 1);
  }

  /** A line from elsewhere, which belongs to the phase of its time. */
  addByTime(entry: Entry, writer: string): void {
    const meaning = meaningOf(entry);
    const phase = this.phases.findLastIndex(({ start }) => start <= entry.time);
    if (meaning.isRecord) this.count(entry, meaning, writer, Math.max(phase, 0));
  }

  get hasControllerLines(): boolean {
    return [...this.all.values()].some(
      ({ writer, isRecord, first }) => writer === OWN_OUTPUT && isRecord && first.isStamped,
    );
  }

  /** Whether the line is about an object in another spec's namespace. */
  isForeign({ namespace }: Meaning): boolean {
    return this.namespaces.length > 0 && isGenerated(namespace) && !this.namespaces.includes(namespace);
  }

  /** Those on the test's objects, and those on others' objects that also name one of its own. */
  tallies(): Tally[] {
    const all = [...this.all.values()];
    const namesOwn = ({ first }: Tally): boolean => this.namespaces.some((name) => mentions(first.says, name));
    const shared = new Set(all.filter(namesOwn).flatMap((tally) => tally.shared));
    // As when a line names the spec's queue, and a flavor that only the queue refers to.
    const linked = all.filter((tally) => !tally.namespace && tally.shared.some((name) => shared.has(name)));
    for (const name of linked.flatMap((tally) => tally.shared)) shared.add(name);
    return all.filter(
      (tally) =>
        ((tally.writer === OWN_OUTPUT || this.ranAlone) && !this.isForeign(tally)) ||
        namesOwn(tally) ||
        tally.shared.some((name) => shared.has(name)),
    );
  }

  private count(entry: Entry, meaning: Meaning, writer: string, phase: number): void {
    const { shape, outcome, namespace, object, unit } = meaning;
    const key = [phase, writer, shape, outcome, namespace, object].join('\n');
    const tally = this.all.get(key) ?? { writer, phase, count: 0, first: entry, last: entry, ...meaning };
    tally.count++;
    if (entry.time < tally.first.time) tally.first = entry;
    if (!(entry.time < tally.last.time)) tally.last = entry;
    if (remember(this.all, key, tally, MAX_TALLIES)) this.isPartial = true;
    if (unit) this.time(`${entry.file} ${unit}`, { entry, ...meaning });
  }

  private time(unit: string, to: Moment): void {
    const from = this.units.get(unit);
    remember(this.units, unit, to, MAX_UNITS);
    if (!from || !(to.entry.time >= from.entry.time)) return;
    const pause = { from, to, milliseconds: to.entry.time - from.entry.time };
    const pair = pairOf(pause);
    remember(this.longest, pair, Math.max(this.longest.get(pair) ?? 0, pause.milliseconds), MAX_PAUSES);
    if (pause.milliseconds > LEAST_SLOW && this.longPauses.length < MAX_PAUSES) this.longPauses.push(pause);
  }
}

import { type Instant, SECOND } from '../../model/time.js';
import { entryAt, timeAt } from '../entry.js';
import { timeOf } from '../formats/index.js';
import { mentions, workloadOf } from '../names.js';
import type { Page } from '../pages.js';
import { isControlPlane, type LogFile, type Source } from '../sources.js';
import { OWN_OUTPUT, type Trace } from './trace.js';

/** A spec's trace, with the time in which other logs' lines are added to it. */
export type Watched = { trace: Trace; from: Instant; to: Instant };

/** A slow reconcile may end this long after the spec has given up. */
export const READ_PAST = 30 * SECOND;
const NAMESPACED = /amespace\\?"?[:=]|"[a-z0-9-]+-[a-z0-9]{5}\//;

/** A controller, by a name that is the same in every run and for each replica. Null for logs that are not compared. */
export function writerOf({ role, pod, container, id }: Source): string | null {
  if (role === 'output') return OWN_OUTPUT;
  if (pod) return isControlPlane(pod) ? null : `${workloadOf(pod)}/${container}`;
  return role === 'other' ? id.replace(/.*\//, '') : null;
}

/** Adds controllers' lines to the traces of specs, by their time. */
export class OtherLogs {
  /** For each container, the times that files have given already: two exports of a cluster hold the same lines. */
  private readonly spans = new Map<string, [Instant, Instant][]>();
  /** The writers of which a file was not read to its end. */
  readonly lacking = new Set<string>();
  private readonly firstLines = new Map<string, Instant>();
  private readonly silent: Watched[];

  constructor(
    private readonly watched: Watched[],
    private readonly near: Instant,
  ) {
    // A controller that logs to standard output is outside its spec's block.
    this.silent = watched.filter(({ trace }) => !trace.hasControllerLines);
  }

  /** Whether a build log had controllers' lines for a spec outside that spec's block. */
  get hasOutsideLines(): boolean {
    return this.silent.some(({ trace }) => trace.hasControllerLines);
  }

  needs({ source }: LogFile): boolean {
    return writerOf(source) !== null && (source.role === 'output' ? this.silent : this.watched).length > 0;
  }

  /** Passes the pages on. With `mayStop`, it ends at the first page that is past every spec. */
  async *read(file: LogFile, pages: AsyncIterable<Page>, mayStop = false): AsyncGenerator<Page> {
    const { role, pod, container, id } = file.source;
    const writer = writerOf(file.source);
    if (writer === null || !this.needs(file)) return yield* pages;
    const watched = role === 'output' ? this.silent : this.watched;
    const known = this.spans.get(pod ? `${pod}/${container}` : id) ?? [];
    const span: [Instant, Instant] = [Number.NaN, Number.NaN];
    for await (const page of pages) {
      const [first, last] = [this.firstTime(page), timeAt(page, page.length - 1, this.near)];
      [span[0], span[1]] = [span[0] || first, last || span[1]];
      const isNear = ({ from, to }: Watched): boolean => role === 'output' || !(first > to || last < from);
      const near = watched.filter(isNear);
      for (let index = 0; near.length > 0 && index < page.length; index++) {
        const raw = page.raw(index);
        let time: Instant | undefined;
        for (const { trace, from, to } of near) {
          const isOwn = trace.namespaces.some((name) => mentions(raw, name));
          if (!isOwn && (role === 'output' ? !trace.ranAlone : trace.namespaces.length > 0 && NAMESPACED.test(raw)))
            continue;
          const at = time ?? timeOf(raw, this.near) ?? Number.NaN;
          time = at;
          if (!(at >= from && at <= to) || known.some(([start, end]) => at >= start && at <= end)) continue;
          trace.addByTime(entryAt(file.name, page, index, this.near), writer);
        }
      }
      yield page;
      if (mayStop && role !== 'output' && watched.every(({ to }) => first > to)) break;
    }
    this.spans.set(pod ? `${pod}/${container}` : id, [...known, span]);
    if (!((this.firstLines.get(writer) ?? Number.NaN) < span[0]) && span[0]) this.firstLines.set(writer, span[0]);
    for (const { trace, from } of watched) if (span[1] >= from) trace.writers.add(writer);
  }

  lack({ source }: LogFile): void {
    this.lacking.add(writerOf(source) ?? '?');
  }

  /** Leaves in each trace only the writers whose logs are whole, and reach back to about its start. */
  end(): void {
    for (const { trace, from } of this.watched) {
      for (const writer of trace.writers) {
        const beganLate = writer !== OWN_OUTPUT && (this.firstLines.get(writer) ?? from) > from + READ_PAST;
        if (beganLate || (writer !== OWN_OUTPUT && this.lacking.has(writer))) trace.writers.delete(writer);
      }
    }
  }

  private firstTime(page: Page): Instant {
    for (let index = 0; index < page.length; index++) {
      const time = timeOf(page.raw(index), this.near);
      if (time) return time;
    }
    return Number.NaN;
  }
}

import type { Queue, Work } from '../tasks/work.js';

/** Each kind has workers of its own, so a backlog of one never starves another. */
const WORKERS: Record<Work['kind'], number> = { ingest: 6, poll: 4, settle: 2, discover: 1, explain: 1, prune: 1 };

/** The messages that wait, by share, with the share whose turn is next first. */
type Lane = { waiting: Map<string | undefined, Map<string, Work>>; running: Set<string> };

const keyOf = (work: Work): string => JSON.stringify({ ...work, share: undefined });

/** Takes the next message that may start, and sends its share to the back. */
function takeNext({ waiting, running }: Lane): Work | null {
  for (const [share, line] of waiting) {
    for (const [key, work] of line) {
      if (running.has(key)) continue;
      line.delete(key);
      waiting.delete(share);
      if (line.size > 0) waiting.set(share, line);
      return work;
    }
  }
  return null;
}

/** The queue of one machine. Equal messages that wait count as one, and never run at the same time. */
export class LocalQueue implements Queue {
  readonly #lanes = new Map<Work['kind'], Lane>();
  readonly #tasks = new Set<Promise<void>>();
  readonly #timers = new Set<NodeJS.Timeout>();
  readonly #perform: (work: Work) => Promise<void>;
  #closed = false;

  /** `perform` must not reject. */
  constructor(perform: (work: Work) => Promise<void>) {
    this.#perform = perform;
  }

  async send(work: Work[], delayMs = 0): Promise<void> {
    if (this.#closed) return;
    if (delayMs > 0) {
      const timer = setTimeout(() => {
        this.#timers.delete(timer);
        void this.send(work);
      }, delayMs);
      this.#timers.add(timer);
      return;
    }
    for (const each of work) {
      const lane = this.#lanes.get(each.kind) ?? { waiting: new Map(), running: new Set() };
      this.#lanes.set(each.kind, lane);
      const share = each.kind === 'ingest' ? each.share : undefined;
      lane.waiting.set(share, (lane.waiting.get(share) ?? new Map()).set(keyOf(each), each));
      this.#advance(lane, WORKERS[each.kind]);
    }
  }

  /** Resolves once nothing waits or runs. Delayed messages do not count. */
  async idle(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  /** Lets running work finish and drops the rest, which the next start finds in the database. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const timer of this.#timers) clearTimeout(timer);
    await this.idle();
  }

  #advance(lane: Lane, workers: number): void {
    while (!this.#closed && lane.running.size < workers) {
      const work = takeNext(lane);
      if (!work) return;
      const key = keyOf(work);
      lane.running.add(key);
      // PGlite answers without yielding to the event loop, so requests get their turn here.
      const task: Promise<void> = new Promise((resolve) => setImmediate(resolve))
        .then(() => this.#perform(work))
        .finally(() => {
          lane.running.delete(key);
          this.#tasks.delete(task);
          this.#advance(lane, workers);
        });
      this.#tasks.add(task);
    }
  }
}

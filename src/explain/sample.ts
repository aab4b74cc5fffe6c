import type { Entry } from './entry.js';

/** A line that has not been decoded keeps its whole page alive, so only the latest few pages' lines may wait. */
const PAGES_WAITING = 16;

/** The first and the last lines of however many are added. Most of the last are soon displaced, so they are decoded late. */
export class Sample {
  private readonly head: Entry[] = [];
  private tail: Entry[] = [];
  private waiting: (() => Entry)[] = [];
  /** How many of those came from each page. */
  private perPage = [0];

  constructor(
    private readonly keptOfHead: number,
    private readonly keptOfTail: number,
  ) {}

  add(entry: () => Entry): void {
    if (this.head.length < this.keptOfHead) this.head.push(entry());
    else if (this.keptOfTail > 0) this.waiting.push(entry);
  }

  turnPage(): void {
    const counted = this.perPage.reduce((sum, count) => sum + count, 0);
    if (this.waiting.length === counted) return;
    this.perPage.push(this.waiting.length - counted);
    if (this.perPage.length > PAGES_WAITING) this.settle(this.perPage.shift() ?? 0);
  }

  entries(): Entry[] {
    this.settle(this.waiting.length);
    // The fragments of a long line are all one entry.
    return [...this.head, ...this.tail.slice(-this.keptOfTail)].filter(
      (entry, index, all) => entry.line !== all[index - 1]?.line,
    );
  }

  private settle(count: number): void {
    const displaced = Math.max(this.waiting.length - this.keptOfTail, 0);
    for (const entry of this.waiting.splice(0, count).slice(displaced)) this.tail.push(entry());
    if (this.tail.length >= 2 * this.keptOfTail) this.tail = this.tail.slice(-this.keptOfTail);
  }
}

import type { Entry } from './entry.js';

/** The first and the last lines of however many are added. */
export class Sample {
  private readonly head: Entry[] = [];
  private tail: Entry[] = [];

  constructor(
    private readonly keptOfHead: number,
    private readonly keptOfTail: number,
  ) {}

  add(entry: () => Entry): void {
    if (this.head.length < this.keptOfHead) this.head.push(entry());
    else if (this.keptOfTail > 0 && this.tail.push(entry()) >= 2 * this.keptOfTail)
      this.tail = this.tail.slice(-this.keptOfTail);
  }

  entries(): Entry[] {
    // The fragments of a long line are all one entry.
    return [...this.head, ...this.tail.slice(-this.keptOfTail)].filter(
      (entry, index, all) => entry.line !== all[index - 1]?.line,
    );
  }
}

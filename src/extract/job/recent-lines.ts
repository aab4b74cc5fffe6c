import { type Line, lineOf, type Routine } from '../log/lines.js';

const KEPT = 150;

/** The last lines of some output. Routine ones are split only if they are looked at, which few ever are. */
export class RecentLines {
  private parts: (Line | Routine)[] = [];
  private count = 0;

  add(part: Line | Routine): void {
    this.parts.push(part);
    this.count += sizeOf(part);
    if (this.count < 2 * KEPT) return;
    let dropped = 0;
    for (const oldest of this.parts) {
      if (this.count - sizeOf(oldest) < KEPT) break;
      this.count -= sizeOf(oldest);
      dropped += 1;
    }
    this.parts = this.parts.slice(dropped);
  }

  get lines(): Line[] {
    return this.parts
      .flatMap((part) => ('count' in part ? part.lines.trimEnd().split('\n').map(lineOf) : part))
      .slice(-KEPT);
  }
}

function sizeOf(part: Line | Routine): number {
  return 'count' in part ? part.count : 1;
}

import { type Line, lineOf, type OnLine } from './lines.js';

/** No runner leaves a gap after this many lines in a row. */
const GAPS_THAT_PROVE_IT = 4;
const BLANK = lineOf('');

/** Undoes the blank line that some browsers and terminals put after every line that is copied. */
export class SingleSpacer {
  /** Lines that each follow a gap of so many blank ones, until it is known whether those were added. */
  private held: { gap: number; line: Line }[] = [];
  private gap = 0;
  private isDoubled = false;
  private hasAdjacentLines = false;
  private isFirst = true;

  constructor(private readonly onLine: OnLine) {}

  read(line: Line): boolean {
    if (line.text === '') {
      this.gap += 1;
      return false;
    }
    if (this.gap === 0) {
      this.hasAdjacentLines ||= !this.isFirst;
      this.isDoubled = false;
      if (this.held.length > 0) this.flush();
      this.isFirst = false;
      return this.onLine(line);
    }
    if (this.held.push({ gap: this.gap, line }) >= GAPS_THAT_PROVE_IT) this.isDoubled = true;
    if (this.isDoubled) this.flush();
    this.gap = 0;
    this.isFirst = false;
    return false;
  }

  end(): void {
    this.isDoubled ||= !this.hasAdjacentLines;
    this.flush();
    this.emitGap(this.gap);
  }

  private flush(): void {
    for (const { gap, line } of this.held.splice(0)) {
      this.emitGap(gap);
      this.onLine(line);
    }
  }

  private emitGap(gap: number): void {
    for (let left = this.isDoubled ? Math.floor(gap / 2) : gap; left > 0; left--) this.onLine(BLANK);
  }
}

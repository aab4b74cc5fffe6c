import { GAP } from './clean-text.js';
import { KEPT_AT_EACH_END } from './limits.js';

/** The two ends of a text of any length. What is kept does not depend on how the text was cut into pieces. */
export class TextEnds {
  private head = '';
  private tail = '';
  private wasCut = false;

  constructor(private readonly endLength = KEPT_AT_EACH_END) {}

  /** How much is held. */
  get length(): number {
    return this.head.length + this.tail.length;
  }

  append(text: string): void {
    const room = this.endLength - this.head.length;
    if (text.length <= room) {
      this.head += text;
      return;
    }
    this.head += text.slice(0, room);
    this.tail += text.slice(room);
    if (this.tail.length > 2 * this.endLength) {
      this.tail = this.tail.slice(-this.endLength);
      this.wasCut = true;
    }
  }

  /** The whole text if it fits, or else its two ends. */
  ends(): [whole: string] | [head: string, tail: string] {
    const fits = !this.wasCut && this.tail.length <= this.endLength;
    return fits ? [this.head + this.tail] : [this.head, this.tail.slice(-this.endLength)];
  }

  toString(): string {
    return this.ends().join(GAP);
  }
}

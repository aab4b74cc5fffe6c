import { decodeXML } from 'entities/decode';
import type { Instant } from '../../model/time.js';
import { timeIn } from '../ginkgo/clues.js';
import { Timeline } from '../ginkgo/timeline.js';
import { LineSplitter } from '../log/lines.js';

const RETRY = 'Attempt #1 Failed';
const LEAF = /(?:&gt;|>) Enter \[It\] (.{1,2000}?) - \S{1,500}:\d+ @ /;
/** How far before a retry the failure that caused it is looked for. */
const LOOK_BACK = 1024 * 1024;
const LONGEST_ENTITY = 10;

/**
 * A Ginkgo spec's `<system-err>`, which holds its timeline. That is nearly all of a large file, and for a spec that
 * passed it matters only if it shows a retry. So it is held undecoded until it is known to be needed.
 */
export class SystemErr {
  private held = '';
  private opening: { leafText: string | null; startedAt: Instant | null } | null = null;
  private reading: { timeline: Timeline; lines: LineSplitter } | null = null;

  constructor(isNeeded: boolean) {
    if (isNeeded) this.startReading();
  }

  write(encoded: string): void {
    this.held += encoded;
    if (!this.reading && this.held.length > 2 * LOOK_BACK) {
      this.inspect();
      if (!this.reading) this.held = this.held.slice(-LOOK_BACK);
    }
    if (!this.reading) return;
    const ampersand = this.held.indexOf('&', this.held.length - LONGEST_ENTITY);
    const whole = ampersand < 0 ? this.held.length : ampersand;
    this.reading.lines.write(decodeXML(this.held.slice(0, whole)));
    this.held = this.held.slice(whole);
  }

  end(): { timeline: Timeline | null; leafText: string | null; startedAt: Instant | null } {
    if (!this.reading) this.inspect();
    if (!this.reading) return { timeline: null, leafText: null, startedAt: null, ...this.opening };
    const { timeline, lines } = this.reading;
    lines.write(decodeXML(this.held));
    lines.end();
    return { timeline, leafText: timeline.leafText, startedAt: timeline.startedAt() };
  }

  private inspect(): void {
    if (this.held.includes(RETRY)) this.startReading();
    const entry = this.held.indexOf(' Enter [It] ');
    const leaf = entry < 0 ? undefined : LEAF.exec(this.held.slice(Math.max(entry - 4, 0), entry + 2600))?.[1];
    this.opening ??= { leafText: leaf ? decodeXML(leaf) : null, startedAt: timeIn(this.held.slice(0, 2000)) };
  }

  private startReading(): void {
    const timeline = new Timeline();
    this.reading = { timeline, lines: new LineSplitter((line) => timeline.read(line)) };
  }
}

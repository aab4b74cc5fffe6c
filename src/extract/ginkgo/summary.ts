import { failureOf, type TestResult } from '../test-result.js';
import { bareLocation } from './header.js';
import { hasNodeMarker, parseTitle } from './name.js';

const ENTRY = /^\[(FAIL|PANICKED!|TIMEDOUT|ABORTED|INTERRUPTED|Fail|Panic!|Timeout\.\.\.)\] (.+)/s;
const MAX_TITLE_LINES = 6;

type Entry = { state: string; lines: string[] };
export type Recap = Omit<TestResult, 'suite'>;

/** The list under `Summarizing 2 Failures:`, which is all that a shortened log or a paste may have left. */
export class Summary {
  /** Whether the heading was seen. Without it, only an entry with a node's marker is believed. */
  isOpen = false;
  private entry: Entry | null = null;

  constructor(private readonly onEntry: (recap: Recap) => void) {}

  get isInEntry(): boolean {
    return this.entry !== null;
  }

  claim(text: string): boolean {
    const [, state, title] = ENTRY.exec(text) ?? [];
    if (state && title && (this.isOpen || (/^(?:FAIL|Fail|P.*!)$/.test(state) && hasNodeMarker(title)))) {
      this.endEntry(null);
      this.entry = { state, lines: [title] };
      return true;
    }
    if (!this.entry) return false;
    const location = bareLocation(text);
    if (location !== null) this.endEntry(location);
    else if (text === '' || this.entry.lines.push(text) > MAX_TITLE_LINES) this.endEntry(null);
    return location !== null;
  }

  close(): void {
    this.endEntry(null);
    this.isOpen = false;
  }

  private endEntry(location: string | null): void {
    if (!this.entry) return;
    const { state, lines } = this.entry;
    this.entry = null;
    const isV1 = state !== state.toUpperCase();
    const text = location === null ? (lines[0] ?? '') : lines.join(' ');
    const { node, ...title } = parseTitle([text], { hasLabels: !isV1, isMarked: true });
    const recap: Recap = { ...title, framework: 'ginkgo', status: 'cut-off', isRecap: true };
    if (state === 'INTERRUPTED') this.onEntry(recap);
    else {
      const failure = failureOf({ node, location: location?.includes('.go:') ? location : null });
      this.onEntry({ ...recap, status: 'failed', failure, retriedBy: isV1 ? 'later-pass' : undefined });
    }
  }
}

import { type Line, lineOf } from '../log/lines.js';
import type { Failure, Status, TestResult } from '../test-result.js';
import type { Fragment } from './fragment.js';
import { bareLocation, Header } from './header.js';
import { hasNodeMarker, parseTitle, type SpecTitle } from './name.js';
import { wasOnlyInterrupted } from './spec-failure.js';
import { Timeline } from './timeline.js';
import { parseV1Failure } from './v1-failure.js';
import type { Verdict } from './verdict.js';

/** What is known of a spec when its block ends. A pass may have no name. */
type BlockResult = Omit<TestResult, 'suite' | 'framework' | 'name'> & { name: string | null };

/**
 * The console text between two rows of dashes: one spec. A verbose serial run opens it with a header and streams the
 * timeline; then comes the verdict and, unless a streamed spec passed, a header again and the failure.
 */
export class Block {
  readonly timeline = new Timeline();
  verdict: Verdict | null = null;
  private opening = new Header('opening');
  private closing: Header | null = null;
  private previous: Line | null = null;

  read(line: Line): void {
    if (this.closing?.isOpen) {
      if (this.closing.accept(line)) return;
      this.startMessage(this.closing);
    } else if (!this.closing) {
      if (this.opening.isOpen) this.opening.accept(line);
      else if (this.opening.parts.length === 0) this.findPastedHeader(line);
      this.previous = line;
    }
    this.timeline.read(line);
  }

  get maySkim(): boolean {
    const header = this.closing ?? this.opening;
    const mayFindHeader = header.parts.length === 0 && !this.previous?.isLogEntry;
    return !header.isOpen && !mayFindHeader && !this.timeline.isInText;
  }

  close(verdict: Verdict): void {
    this.verdict = verdict;
    this.closing = new Header('closing');
    this.timeline.interrupt();
  }

  /** Whether a line further in than Ginkgo's own is something that the spec printed, whatever it looks like. */
  quotes(indent: number): boolean {
    // The title, not the verdict, sets the depth: the first line of a paste often loses its indentation.
    const isInFailure = this.verdict?.status === 'failed' && indent > (this.closing?.indent ?? indent);
    return isInFailure || this.timeline.isInSection || this.timeline.isInMessage(indent);
  }

  /** The spec that the opening header announced. */
  announced(isV1: boolean): SpecTitle | null {
    return this.titleOf(this.opening, isV1, false);
  }

  /** Whether the text stops within the closing header, where a container's text could be taken for the whole name. */
  mayLackName(): boolean {
    const { closing, verdict } = this;
    if (!closing?.isOpen || closing.parts.length === 0) return false;
    return verdict?.status === 'flaked' ? closing.pending.length > 0 : closing.leafIndex < 0;
  }

  result(isV1: boolean): BlockResult | null {
    if (!this.verdict) return null;
    const { status } = this.verdict;
    if (this.closing?.isOpen) this.startMessage(this.closing);
    const header =
      this.closing && (this.closing.parts.length > 0 || this.opening.parts.length === 0) ? this.closing : this.opening;
    const isMarked = status !== 'passed' && status !== 'flaked';
    const { name = null, labels, certainty, node = null } = this.titleOf(header, isV1, isMarked) ?? {};
    if (status === 'passed' || status === 'skipped') return { name, labels, certainty, status };
    const title = { name, labels, certainty };
    const failure = this.failure(status, node, header);
    if (status === 'cut-off' && wasOnlyInterrupted(failure.message)) return { ...title, status };
    return {
      ...title,
      status: status === 'flaked' ? status : 'failed',
      failure,
      retriedBy: isV1 ? 'later-pass' : undefined,
    };
  }

  /** A failure in text that begins below the verdict, with as much of the title as is left. */
  fragment(): Fragment | null {
    const { verdict, timeline, opening } = this;
    const hasFailure = timeline.hasFailure || (timeline.isInMessage() && opening.parts.length === 0);
    if (verdict || !hasFailure || timeline.wasNoFault || (opening.parts.length > 0 && !opening.isMarked)) return null;
    const { node, ...title } = this.titleOf(opening, false, true) ?? { name: '', node: null };
    return { title, failure: this.failure('failed', node, opening) };
  }

  private failure(status: Status, markedNode: string | null, header: Header): Failure {
    const { verdict, timeline } = this;
    const node = verdict?.node ?? markedNode;
    // Only version 1 neither announces its message nor closes it with `In [It] at:`.
    const isUnclosed = status === 'failed' && !timeline.hasFailure && !timeline.isInMessage();
    const text = isUnclosed ? timeline.unclosedMessage().trim() : '';
    const failure = timeline.failure(
      status === 'flaked' ? status : 'failed',
      text ? parseV1Failure(text, node) : undefined,
    );
    return {
      ...failure,
      node: failure.node ?? node,
      declaredAt: header.declaredAt ?? failure.declaredAt,
      attempts: Math.max(failure.attempts, verdict?.attempts ?? 1),
      durationSeconds: verdict?.seconds ?? null,
    };
  }

  private titleOf(header: Header, isV1: boolean, isMarked: boolean): SpecTitle | null {
    const texts = header.parts.length > 0 ? header.texts : this.unlocatedTitle(header);
    if (texts.length === 0) return null;
    return parseTitle(texts, { hasLabels: !isV1, isMarked, leafText: this.timeline.leafText });
  }

  /** People drop the line with the path, or the text ends before it. */
  private unlocatedTitle(header: Header): string[] {
    const text = header.pending[0]?.text;
    return header === this.closing && text && hasNodeMarker(text) ? [text] : [];
  }

  private startMessage(header: Header): void {
    header.isOpen = false;
    if (this.verdict?.status === 'passed') return;
    const lines = this.verdict?.isV1 ? [...takeV1Message(header), ...header.pending] : header.pending;
    this.timeline.expectMessage();
    if (header.parts.length > 0) for (const line of lines) this.timeline.read(line);
  }

  /** A paste may begin below the verdict, after some prose. */
  private findPastedHeader(line: Line): void {
    const title = this.previous;
    if (!title || title.text.startsWith('[') || bareLocation(line.text) === null || !hasNodeMarker(title.text)) return;
    this.opening = new Header('opening');
    this.opening.accept(title);
    this.opening.accept(line);
  }
}

/** With no blank line left between them, a v1 message and its location read like further containers. */
function takeV1Message(header: Header): Line[] {
  if (header.endsAtBlankLine && header.pending.length === 0) return [];
  const leaf = header.leafIndex;
  if (leaf < 0 && header.pending.length > 0) return [];
  const kept = leaf < 0 ? Math.max(header.parts.length - 1, 1) : leaf + 1;
  return header.parts.splice(kept).flatMap(({ text, location }) => [lineOf(text), lineOf(location)]);
}

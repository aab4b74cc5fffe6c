// An answer is laid out once, as a document, and then printed as Markdown, for a terminal or as a page.

import { isInert } from '../issues/text/inert.js';
import type { Answer } from '../model/answer.js';
import type { IssueCitation, IssueLink } from '../model/issue.js';
import type { Verdict } from '../model/judgement.js';
import { shortCommit, urlOfCommit } from '../model/links.js';
import type { SourcedRun } from '../model/run.js';

export type Tone = 'bad' | 'warn' | 'good' | 'plain';

export const ANSWER_TONES: Record<Answer, Tone> = { yes: 'good', no: 'bad', unknown: 'warn' };
export const VERDICT_TONES: Record<Verdict, Tone> = {
  broken: 'bad',
  flaky: 'warn',
  suspect: 'plain',
  resolved: 'good',
};

/** A plain string is our own words. Whatever a log, a job's name or an issue says is a `quote`, or is linked. */
export type Inline =
  | string
  | { quote: string; isCode?: true }
  | { badge: string; tone: Tone }
  | { url: string | null; label: Text }
  | { flake: string; label: Text; unlinked?: string }
  | { run: SourcedRun & { id: number } }
  | { issue: IssueCitation | IssueLink };

/** A part that is false or missing is left out. */
export type Text = Inline | number | null | undefined | false | readonly Text[];

export type Block =
  | { paragraph: Text }
  /** One entry a row: a table on a page, and bullets in Markdown. `total` also counts those that are not listed. */
  | { headings: string[]; rows: Text[][]; total?: number; isTable?: true }
  | { commands: string[] }
  /** It is left out if it has nothing to show. */
  | { id: string; title: Text; note?: Text; blocks: (Block | false)[] };

/** `doubts` say why the answer is, or would otherwise be, "cannot tell". */
export type AdviceDocument = { title?: Text; summary: Text; tone: Tone; doubts?: Text[]; blocks: (Block | false)[] };

export function text(words: TemplateStringsArray, ...parts: Text[]): Text {
  return words.map((word, index) => [word, parts[index]]);
}

export function inlinesOf(text: Text): Inline[] {
  if (Array.isArray(text)) return text.flatMap(inlinesOf);
  return typeof text === 'number' ? [String(text)] : text ? [text as Inline] : [];
}

export function joined(separator: string, parts: readonly Text[]): Text {
  const given = parts.filter((part) => inlinesOf(part).length > 0);
  return given.map((part, index) => [index > 0 && separator, part]);
}

export function isEmpty(block: Block | false): boolean {
  if (!block) return true;
  if ('blocks' in block) return block.blocks.every(isEmpty);
  return (
    ('rows' in block ? block.rows : 'commands' in block ? block.commands : inlinesOf(block.paragraph)).length === 0
  );
}

const MAX_RERUN_LENGTH = 210;

/** Whether a command that reruns a job can stand in a block as it is. It holds the job's name, which may be anything. */
export const isFitToShow = (rerun: string): boolean => rerun.length <= MAX_RERUN_LENGTH && isInert(rerun);

/** A section that is one list. */
export function listing<Row>(
  section: { id: string; title: Text; note?: Text; total?: number },
  items: readonly Row[],
  columns: Record<string, (item: Row) => Text>,
): Block {
  const rows = items.map((item) => Object.values(columns).map((cell) => cell(item)));
  return { ...section, blocks: [{ headings: Object.keys(columns), rows, total: section.total ?? rows.length }] };
}

/** A flake, as an answer names it. */
export type FlakeNote = { id: string; title: string; verdict: Verdict; issue: IssueLink | null };

export const quote = (words: string): Inline => ({ quote: words });
export const quoteCode = (words: string): Inline => ({ quote: words, isCode: true });
export const flakeLink = ({ id, title }: Pick<FlakeNote, 'id' | 'title'>): Inline => ({
  flake: id,
  label: quote(title),
});
/** It opens a sentence, which must also read well where there are no links. */
export const historyLink = (flake: string): Inline => ({
  flake,
  label: 'Its history',
  unlinked: `It is flake ${flake}`,
});
export const verdictBadge = ({ verdict }: { verdict: Verdict }): Inline => ({
  badge: verdict,
  tone: VERDICT_TONES[verdict],
});
export const reportedIn = ({ issue }: { issue: IssueLink | null }): Inline => (issue ? { issue } : 'no issue');
export const commitOf = (repo: string, commit: string): Inline => ({
  url: urlOfCommit(repo, commit),
  label: quote(shortCommit(commit)),
});

/** For JSON, where nothing is linked and nothing needs escaping. */
export function plainText(text: Text): string {
  const plain = (inline: Inline): string => {
    if (typeof inline === 'string') return inline;
    if ('label' in inline) return plainText(inline.label);
    if ('run' in inline) return `${inline.run.job} ${inline.run.build}`;
    return 'quote' in inline ? inline.quote : 'badge' in inline ? inline.badge : `#${inline.issue.number}`;
  };
  return inlinesOf(text).map(plain).join('');
}

import { issueReference, MAX_JOB_LENGTH, quietIssueLink } from '../issues/text/citations.js';
import { code, commandFence, link, table } from '../issues/text/inert.js';
import type { TextOptions } from '../issues/text/options.js';
import type { Part } from '../model/phrases.js';
import { bullets, lines, paragraphs, words } from '../model/phrases.js';
import { linksOf } from '../model/source.js';
import type { AdviceDocument, Block, Inline, Text } from './document.js';
import { inlinesOf, isEmpty } from './document.js';

const MAX_QUOTE_LENGTH = 300;

/**
 * In a `comment`, no link leaves a backlink on what it names. A `terminal` has no links, and spells out a run's address.
 * `spans` keeps what has been set as code, since looking for secrets is most of the work for a long list.
 */
export type MarkdownOptions = TextOptions & { medium?: 'comment' | 'terminal'; spans?: Map<string, string> };

function span(text: string, maxLength: number, { spans }: MarkdownOptions): string {
  const key = `${maxLength} ${text}`;
  const printed = spans?.get(key) ?? code(text, maxLength);
  spans?.set(key, printed);
  return printed;
}

function printInline(inline: Inline, options: MarkdownOptions): string {
  const { medium, sources, config } = options;
  if (typeof inline === 'string') return inline;
  if ('quote' in inline) return span(inline.quote, MAX_QUOTE_LENGTH, options);
  if ('badge' in inline) return inline.tone === 'bad' && medium !== 'terminal' ? `**${inline.badge}**` : inline.badge;
  if ('run' in inline) {
    const [job, { page }] = [span(inline.run.job, MAX_JOB_LENGTH, options), linksOf(sources, inline.run)];
    return medium === 'terminal' ? `${job} <${page}>` : link(job, page);
  }
  if ('issue' in inline) {
    const { issue } = inline;
    const reference = medium === 'comment' ? quietIssueLink(issue) : issueReference(issue, options);
    return 'state' in issue ? words('reported in', reference, issue.state === 'closed' && '(closed)') : reference;
  }
  const label = markdownOf(inline.label, options);
  if ('url' in inline) return medium === 'terminal' ? label : link(label, inline.url);
  const site = medium !== 'terminal' && config.dashboard_url;
  return site ? link(label, `${site}/flakes/${inline.flake}`) : (inline.unlinked ?? `${label} (flake ${inline.flake})`);
}

export function markdownOf(text: Text, options: MarkdownOptions): string {
  return inlinesOf(text)
    .map((inline) => printInline(inline, options))
    .join('');
}

/** "First cell: the second; the third." A cell that is a sentence stays one. */
function sentenceOf(cells: string[]): string {
  const [subject = '', ...facts] = cells.filter(Boolean);
  const said = facts.reduce((all, fact) => {
    const stop = all === '' || all.endsWith('.') ? '' : /^[A-Z][a-z]/.test(fact) ? '.' : ';';
    return words(all + stop, fact);
  }, '');
  const whole = said ? `${subject}: ${said}` : subject;
  return whole.endsWith('.') ? whole : `${whole}.`;
}

function printBlock(block: Block | false, options: MarkdownOptions): Part {
  if (!block || isEmpty(block)) return null;
  const print = (text: Text): string => markdownOf(text, options);
  if ('paragraph' in block) return print(block.paragraph);
  if ('commands' in block)
    return options.medium === 'terminal' ? lines(...block.commands) : commandFence(block.commands);
  if ('blocks' in block) {
    const blocks = block.blocks.map((each) => printBlock(each, options));
    return paragraphs(`### ${print(block.title)}`, print(block.note), ...blocks);
  }
  const rows = block.rows.map((cells) => cells.map(print));
  const unlisted = (block.total ?? 0) - rows.length;
  return block.isTable
    ? table(block.headings, rows)
    : bullets([...rows.map(sentenceOf), unlisted > 0 && `and ${unlisted} more`]);
}

/** For a terminal, an agent or a comment. Whatever a log wrote is set as code. */
export function printMarkdown(
  { title, summary, doubts = [], blocks }: AdviceDocument,
  options: MarkdownOptions,
): string {
  return paragraphs(
    title !== undefined && `## ${markdownOf(title, options)}`,
    options.medium === 'terminal' ? markdownOf(summary, options) : `**${markdownOf(summary, options)}**`,
    bullets(doubts.map((doubt) => markdownOf(doubt, options))),
    ...blocks.map((block) => printBlock(block, options)),
  );
}

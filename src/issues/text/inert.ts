/**
 * Whoever opens a PR writes its logs and names its specs. Such text reaches GitHub only through this file.
 * Markdown, HTML and references are stopped by setting it as code. Prow's plugins read the raw body, fences and all,
 * so what they look for is split by a zero-width space.
 */
import { unescape as percentDecode } from 'node:querystring';
import { maskSecrets } from '../../extract/clean-text.js';

const SPLIT = '\u200b';

/** Each matches the empty string at the point to split. */
const SPLIT_ANYWHERE = [
  /(?<=@)(?=\w)/, // A mention. `sigmention` repeats a team's from inside a fence.
  /(?<=<)(?=!--)/, // An HTML comment: a marker, or a way to hide our own commands from `label`.
  /(?<=[Ff]lakehound)(?=:)/,
  /(?<=[A-Z][A-Z\d])(?=-\d)/, // A key such as ABC-123, which `jira` rewrites to a link.
  /(?<=`)(?=`)/, // With no two backticks in a row, the text can close neither a span nor a fence.
];
/** A title cannot be set as code. */
const SPLIT_IN_TITLES = [
  /(?<=#)(?=\d)/,
  /(?<=[Gg][Hh])(?=-\d)/,
  /(?<=:)(?=\/\/)/,
  /(?<=<)(?=[A-Za-z/])/,
  /(?<=\])(?=\()/,
];

const anyOf = (patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'g');
const ACTIVE_ANYWHERE = anyOf(SPLIT_ANYWHERE);
const ACTIVE_IN_TITLES = anyOf([...SPLIT_ANYWHERE, ...SPLIT_IN_TITLES]);

function visible(text: string): string {
  const lines = text.toWellFormed().replace(/\r\n?|[\v\f\x85\u2028\u2029]/g, '\n');
  return lines.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, '');
}

/** Controls go first, since one could hide a token from the mask. */
export const clean = (text: string): string => maskSecrets(visible(text));

/** For a name in a pattern, which has to stay exact unless it holds a secret. */
export const withoutSecrets = (text: string): string => (clean(text) === visible(text) ? text : clean(text));

export function cut(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

const oneLine = (text: string): string => clean(text).replace(/\s+/g, ' ').trim();

/** Whether the text can stand in a fence as it is. A command must, since a split would break it. */
export function isInert(text: string): boolean {
  return !text.includes('\n') && clean(text).replace(ACTIVE_ANYWHERE, SPLIT) === text;
}

/** As many of its first words as fit. Only a word that is too long by itself is cut. */
export function inWholeWords(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const end = text.lastIndexOf(' ', maxLength - 2);
  return end > 0 ? `${text.slice(0, end).replace(/[,;:]$/, '')} …` : cut(text, maxLength);
}

/** Text for a title. A long one loses words in its middle, since both ends of a spec's name tell it from its siblings. */
export function titleText(text: string, maxLength: number): string {
  const line = oneLine(text).replace(ACTIVE_IN_TITLES, SPLIT);
  if (line.length <= maxLength) return line;
  // A name with no spaces has its words between slashes, dots or underscores.
  const parts = line.split(line.includes(' ') ? /(?<= )/ : /(?<=[/._:])/);
  const fitting = (words: string[], room: number): string[] => {
    let length = 0;
    return words.filter((word) => {
      length += word.length;
      return length <= room;
    });
  };
  const head = fitting(parts, maxLength / 2 - 1).join('');
  const tail = fitting(parts.toReversed(), maxLength - head.length - 2)
    .reverse()
    .join('');
  return head + tail === '' ? cut(line, maxLength) : `${head}…${line.includes(' ') ? ' ' : ''}${tail}`.trim();
}

export function code(text: string, maxLength = 200): string {
  const line = cut(oneLine(text).replace(ACTIVE_ANYWHERE, SPLIT), maxLength) || '…';
  return line.includes('`') ? `\`\` ${line} \`\`` : `\`${line}\``;
}

/** Prow's commands start at column 0, so every line is indented. */
export function fence(language: string, text: string): string {
  const lines = clean(text).replace(ACTIVE_ANYWHERE, SPLIT).split('\n');
  return [`\`\`\`${language}`, ...lines.map((line) => ` ${line}`.trimEnd()), '```'].join('\n');
}

/** Markdown takes a fence's own indentation off its lines: Prow sees no command here, yet a reader copies one. */
export function commandFence(commands: string[]): string {
  return ['```text', ...commands, '```'].map((line) => ` ${line}`).join('\n');
}

const MAX_URL_LENGTH = 500;

/** `label` is Markdown. The address holds names of jobs and files, and is dropped if they make it unsafe. */
export function link(label: string, url: string | null): string {
  if (!url || url.length > MAX_URL_LENGTH) return label;
  const spelled = percentDecode(url);
  return clean(spelled) === spelled ? `[${label}](${url})` : label;
}

/** Cells are Markdown. A bar ends a cell even inside code, and parsers disagree on how to escape it. */
export function table(header: string[], rows: string[][]): string {
  return [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '¦')).join(' | ')} |`)
    .join('\n');
}

import { clip, GAP } from '../../extract/clean-text.js';
import { clean, fence } from './inert.js';
import type { TextOptions } from './options.js';
import type { Story } from './story.js';

/** A message of up to this many lines is quoted whole. */
const SHORT_MESSAGE = 16;
const MIN_DUMP_LINES = 6;
const HEAD_LINES = 22;
const TAIL_LINES = 8;
/** Shared among the lines, so that an error on one long line keeps its cause. */
const MAX_LENGTH = 9000;
const MAX_LINE_LENGTH = 1200;
const MAX_STATUS_LINES = 2;

const DUMP_LINES = [
  /^(?:- )*(?:[a-z.][\w./-]*|[fkv]:\S+):(?: |$)/, // A YAML key, or one of `managedFields`.
  /^- \S+$/,
  /^(?:\w+|"[^"]*"): .*[,{[(]$/, // A field, as Gomega prints it.
  /^(?:[{}[\]()]+,?|\{.*\},|".*",)$/,
  /^<\*?[\w.[\]]+ \| 0x[0-9a-f]+>: ?\{?$/,
];
/** These look like a dump's lines, but are what a reader came for. */
const TELLING_LINE = /^(?:[-+][\t\u00a0]|[-+] [\t\u00a0 ]|(?:error|panic|fatal|make|expected|actual|got|want):)/;

/** Gomega prints an error as its type, its text, and its fields, which only repeat the text. */
const PRINTED_ERROR = /(?<=error:\n)( +)<.*>:\n((?:\1[^{\n].*\n)+)\1\{\n(?:\1 .*\n)*\1\}(?:\n|$)/g;

function isDumpLine(line: string): boolean {
  const text = line.trim();
  return text === GAP || (!TELLING_LINE.test(text) && DUMP_LINES.some((pattern) => pattern.test(text)));
}

/** An API error's message, or that of a condition which reports trouble. */
const STATUS_LINE =
  /^Message: "(.+)",$|^message: (.*(?:preempt|evict|insufficient|couldn't|cannot|fail|error|exceed).*)/i;

/** Of a dump, keeps only the status messages that the text around it does not repeat. */
function condenseDump(dump: string[], prose: string): string[] {
  if (dump.length < MIN_DUMP_LINES) return dump;
  const texts = dump.map((line) => line.trim());
  const news = [...new Set(texts)].filter((text) => {
    const [, error, condition] = STATUS_LINE.exec(text) ?? [];
    const said = error?.replaceAll('\\"', '"') ?? condition;
    return said !== undefined && !prose.includes(said);
  });
  const summary = `[object dump left out: ${texts.includes(GAP) ? 'over ' : ''}${dump.length} lines]`;
  const indent = /^\s*/.exec(dump[0] ?? '')?.[0];
  return [summary, ...news.slice(0, MAX_STATUS_LINES)].map((line) => indent + line);
}

function withoutDumps(lines: string[]): string[] {
  const prose = lines.filter((line) => !isDumpLine(line)).join('\n');
  const kept: string[] = [];
  let dump: string[] = [];
  for (const line of lines) {
    if (isDumpLine(line) && kept.length > 0) dump.push(line);
    else {
      kept.push(...condenseDump(dump, prose), line);
      dump = [];
    }
  }
  return [...kept, ...condenseDump(dump, prose)];
}

/** What a person would paste: the message without its object dumps, and without the middle of a long one. */
function excerptOf(message: string): string {
  const lines = clean(message).replace(PRINTED_ERROR, '$2').trim().split('\n');
  const short = lines.length > SHORT_MESSAGE ? withoutDumps(lines) : lines;
  const surplus = short.length - HEAD_LINES - TAIL_LINES;
  if (surplus > 1) short.splice(HEAD_LINES, surplus, `[${surplus} lines left out]`);
  const room = Math.min(MAX_LINE_LENGTH, Math.floor(MAX_LENGTH / short.length));
  return short.map((line) => clip(line, room)).join('\n');
}

export function describeMessage({ sample }: Story, { quoteLogs }: TextOptions): string {
  if (!quoteLogs) return 'The logs are private, so they are not quoted here.';
  const excerpt = excerptOf(sample.message);
  return excerpt ? fence('text', excerpt) : 'The run’s files hold no message for this failure.';
}

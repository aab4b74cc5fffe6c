import { endsInExit } from '../extract/job/stock-wording.js';
import type { Comparison } from './gomega.js';
import { readSymptom, tidy } from './symptom.js';

const MAX_LENGTH = 200;
const MAX_VALUE = 40;

const ERROR_LINE =
  /\b(?:error|fatal|failed|failure|cannot|unable|timed out|timeout|denied|refused|undefined|conflict|not found|out of date)\b|\.go:\d+:\d+: /i;
/** Lines that only pass on the news that something before them failed. */
const RELAY = /^\s*(?:\+ |make(?:\[\d+\])?: |exit (?:status|code) \d+\s*$|FAIL\b|# )/;

function oneLine(text: string, limit: number): string {
  const line = text
    .slice(0, 4 * limit)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return (line.length > limit ? `${line.slice(0, limit - 1)}…` : line).toWellFormed();
}

export const readsLikeError = (line: string): boolean => ERROR_LINE.test(line);

/** The first line that reports an error, with the one below it if it only introduces that, or only says that a command failed. */
export function tellingLine(text: string): string {
  if (!text.includes('\n')) return text.trim();
  const lines = text.split('\n', 200).filter((line) => line.trim() !== '');
  const own = lines.filter((line) => !RELAY.test(line));
  const candidates = own.length > 0 ? own : lines;
  const index = Math.max(0, candidates.findIndex(readsLikeError));
  const line = candidates[index]?.trim() ?? '';
  const next = candidates[index + 1]?.trim() ?? '';
  if (endsInExit(line) && readsLikeError(next)) return `${line}: ${next}`;
  return /[:[]$/.test(line) ? `${line} ${next}`.trim() : line;
}

function describeComparison({ type, actual, relation, expected }: Comparison): string {
  const shown = (value: string): string => (/^\s*[[{]\s*\n|^\s*$/.test(value) ? '' : oneLine(value, MAX_VALUE));
  const wanted = shown(expected ?? '');
  if (type === '') return `${relation ?? ''}${wanted && `: expected ${wanted}, got ${shown(actual)}`}`;
  return `Expected ${shown(actual) || type} ${relation?.replace(/\|\s*$/, '') ?? ''} ${wanted}`;
}

/** The one line that best names a failure's error, however long it is. Empty for an empty message. */
export function errorLine(message: string): string {
  const { crash, thrown, error, note, comparison } = readSymptom(message, null);
  if (crash) return [crash.text, ...crash.functions.slice(0, 1)].join(' in ');
  if (thrown) return note ? `${thrown.type}: ${note}` : [thrown.type, ...thrown.functions.slice(0, 1)].join(' in ');
  const said = [tellingLine(note).replace(/:$/, ''), error && tellingLine(error)].filter(Boolean).join(': ');
  return said || (comparison && describeComparison(comparison)) || tellingLine(tidy(message));
}

/** The same, cut to fit a list. */
export function headline(message: string): string {
  return oneLine(errorLine(message), MAX_LENGTH);
}

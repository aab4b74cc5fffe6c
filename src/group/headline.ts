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

/** The first line that reports an error, with the next one if it only introduces that. */
export function tellingLine(text: string): string {
  if (!text.includes('\n')) return text.trim();
  const lines = text.split('\n', 200).filter((line) => line.trim() !== '');
  const own = lines.filter((line) => !RELAY.test(line));
  const candidates = own.length > 0 ? own : lines;
  const index = Math.max(
    0,
    candidates.findIndex((line) => ERROR_LINE.test(line)),
  );
  const line = candidates[index]?.trim() ?? '';
  return /[:[]$/.test(line) ? `${line} ${candidates[index + 1]?.trim() ?? ''}`.trim() : line;
}

function describeComparison({ type, actual, relation, expected }: Comparison): string {
  const shown = (value: string): string => (/^\s*[[{]\s*\n|^\s*$/.test(value) ? '' : oneLine(value, MAX_VALUE));
  const wanted = shown(expected ?? '');
  if (type === '') return `${relation ?? ''}${wanted && `: expected ${wanted}, got ${shown(actual)}`}`;
  return `Expected ${shown(actual) || type} ${relation?.replace(/\|\s*$/, '') ?? ''} ${wanted}`;
}

/** The one line that best names a failure's error, for titles and lists. Empty for an empty message. */
export function headline(message: string): string {
  const { crash, thrown, error, note, comparison } = readSymptom(message, null);
  if (crash) return oneLine([crash.text, ...crash.functions.slice(0, 1)].join(' in '), MAX_LENGTH);
  if (thrown) {
    const [said] = thrown.text.split('\n', 1);
    return oneLine(
      said ? `${thrown.type}: ${said}` : [thrown.type, ...thrown.functions.slice(0, 1)].join(' in '),
      MAX_LENGTH,
    );
  }
  const said = [tellingLine(note).replace(/:$/, ''), error && tellingLine(error)].filter(Boolean).join(': ');
  return oneLine(said || (comparison && describeComparison(comparison)) || tellingLine(tidy(message)), MAX_LENGTH);
}

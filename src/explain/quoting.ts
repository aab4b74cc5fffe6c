import { clip, detach, GAP, MASK, maskSecrets, withoutControls } from '../extract/clean-text.js';
import type { Citation } from '../model/explanation.js';
import type { Entry } from './entry.js';
import { type Field, isMessage, isOutcome, recordOf, referencesIn, subjectOf } from './record.js';

export const CUT = '…';
const MAX_CITED = 400;
const MAX_QUOTED = 160;
/** A longer value that is no message or outcome is a dump of an object or of headers, where credentials hide. */
const MAX_VALUE = 120;
/** Ids, times and API groups tell a reader nothing. */
const UNTELLING = /(?:ID|^uid|^id|^ts|^time|^timestamp|^stacktrace|^controllerGroup|^apiVersion)$/;

export const masked = (text: string): string => withoutControls(maskSecrets(text.toWellFormed())).replaceAll(MASK, CUT);
const inOneLine = (text: string): string => text.replace(/\s+/g, ' ');
const withoutMiddle = (text: string, maxLength: number): string =>
  clip(text, maxLength).replace(GAP, CUT).toWellFormed();

/** Masked and bounded, for words from a log that a finding repeats. */
export function safe(text: string, maxLength: number): string {
  const line = inOneLine(masked(text));
  return line.length > maxLength ? line.slice(0, maxLength - 1).toWellFormed() + CUT : line;
}

/** Words from a log, as they stand in a finding's sentence. An error ends with its cause, so the middle is cut. */
export const quote = (words: string): string =>
  `\`${withoutMiddle(inOneLine(masked(words)), MAX_QUOTED).replaceAll('`', "'")}\``;

/** `fields` are the line's own, in their order. */
export function withoutFields(line: string, fields: Field[]): string {
  let [kept, at] = ['', 0];
  for (const { start, end } of fields) {
    kept += line.slice(at, start) + CUT;
    at = end;
  }
  return inOneLine(kept + line.slice(at)).replace(/…(?:,? ?…)+/g, CUT);
}

/** A line with only the fields that a reader needs. Its message, object and outcome stay, even past the `wanted` length. */
export function abridged(line: string, wanted: number): string {
  const { fields } = recordOf(line);
  const subject = subjectOf(referencesIn(fields))?.field;
  const spare = fields.filter((field) => field !== subject && !isMessage(field) && !isOutcome(field));
  const isRepeat = ({ value, start }: Field): boolean =>
    value.length > 8 && fields.some((other) => other.start < start && other.value === value);
  const dropped = new Set(
    spare.filter((field) => UNTELLING.test(field.name) || field.value.length > MAX_VALUE || isRepeat(field)),
  );
  const sizeOf = ({ start, end }: Field): number => end - start;
  let length = [...dropped].reduce((rest, field) => rest - sizeOf(field), line.length);
  for (const field of spare.toReversed()) {
    if (length <= wanted || dropped.has(field)) continue;
    dropped.add(field);
    length -= sizeOf(field);
  }
  return withoutMiddle(
    withoutFields(
      line,
      fields.filter((field) => dropped.has(field)),
    ),
    MAX_CITED,
  );
}

/** A line as it is stored and shown: masked and abridged. The part that `focus` matches is kept. */
export function cite({ file, line, text }: Entry, focus?: RegExp): Citation {
  const whole = masked(text);
  const short = abridged(whole, MAX_CITED);
  const at = !focus || focus.test(short) ? -1 : whole.search(focus);
  const cited =
    at < 0
      ? short
      : safe(abridged(whole.slice(0, at), MAX_CITED / 2), MAX_CITED / 2).replace(/…?$/, CUT) +
        safe(whole.slice(at), MAX_CITED / 4);
  return { file: withoutControls(file), line, text: detach(cited) };
}

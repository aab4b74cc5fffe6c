import { type Fingerprint, testFingerprint } from '../../group/fingerprint.js';
import { readSymptom } from '../../group/symptom.js';
import { proseWords } from '../../group/words.js';
import { flatName, type NamingText, namingText } from './names.js';
import { type Paste, pastesOf } from './pastes.js';

/** A failure that an issue shows. `name` is flat, or null if the output gives none. */
export type PastedFailure = {
  name: string | null;
  location: string | null;
  message: string;
  fingerprint: Fingerprint;
  /** The stable words of each line. */
  lines: () => string[][];
};

/** What an issue says. The costly parts are worked out when first needed. */
export type ParsedIssue = {
  title: string;
  body: string;
  naming: NamingText;
  /** `job/build` of whatever looks like a link to a run. */
  runs: string[];
  reportsFailure: boolean;
  isDuplicate: boolean;
  pastes: () => PastedFailure[];
  titleAsError: () => PastedFailure;
};

/** GitHub's own limit. */
const MAX_BODY = 65_536;
const MAX_LINES = 300;
const MAX_REMEMBERED = 20_000;

const REPORTS_FAILURE =
  /flak|\bfail|\bbroken\b|tim(?:ed|es|ing)[ -]out|timeout|panic|\brace\b|unstable|intermittent|\/view\/g/i;
const RUN_LINK = /\/([\w.-]+)\/(\d+)\b|\bjob=([\w.-]+)&(?:amp;)?id=(\d+)/g;
const DUPLICATE = /\bdup(?:licate|e)? of\b/i;

/** By issue number. Reading thousands of issues again for each flake would take most of a pass. */
const readings = new Map<number, ParsedIssue>();

function once<Value extends object>(compute: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= compute();
    return value;
  };
}

function shownOf(paste: Paste): PastedFailure {
  const { name, message, location } = paste;
  return {
    name: name === null ? null : flatName(name),
    location,
    message,
    fingerprint: testFingerprint({ ...paste, name: name ?? 'some spec' }, readSymptom(message, location)),
    lines: once(() => message.split('\n', MAX_LINES).map(proseWords)),
  };
}

export function parseIssue({ number, title, body }: { number: number; title: string; body: string }): ParsedIssue {
  const known = readings.get(number);
  if (known?.title === title && known.body === body) return known;
  const text = body.slice(0, MAX_BODY);
  const reading = {
    title,
    body,
    naming: namingText(title, text),
    runs: [...text.matchAll(RUN_LINK)].map((link) => `${link[1] ?? link[3]}/${link[2] ?? link[4]}`),
    reportsFailure: REPORTS_FAILURE.test(title) || REPORTS_FAILURE.test(text),
    isDuplicate: DUPLICATE.test(title) || DUPLICATE.test(text),
    pastes: once(() => pastesOf(text).map(shownOf)),
    titleAsError: once(() => shownOf({ name: null, suite: null, message: title, location: null })),
  };
  if (readings.size >= MAX_REMEMBERED) readings.clear();
  readings.set(number, reading);
  return reading;
}

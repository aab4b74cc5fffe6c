import type { Status } from '../test-result.js';
import { SUITE_NODE } from './name.js';

/** The line with which Ginkgo closes a spec, such as `• [FAILED] [0.151 seconds]`. */
export type Verdict = { status: Status; isV1: boolean; seconds: number | null; attempts: number; node: string | null };

const MAX_LENGTH = 120;

/** A failure's bullet may have been garbled by a wrong encoding, or left out of a paste. */
const BULLET = `(?:\\[${SUITE_NODE}\\] |\\S{1,9} )?`;

const SHAPES: { pattern: RegExp; status: Status; isV1?: true }[] = [
  { pattern: new RegExp(`^(?:[•+]|\\[${SUITE_NODE}\\] PASSED)(?: \\[SLOW TEST\\])? \\[\\d`), status: 'passed' },
  { pattern: new RegExp(`^${BULLET}\\[(?:FAILED|PANICKED|TIMEDOUT|ABORTED)\\] (?:\\[\\d|DURING)`), status: 'failed' },
  { pattern: new RegExp(`^${BULLET}\\[INTERRUPTED\\] (?:\\[\\d|DURING)`), status: 'cut-off' },
  { pattern: new RegExp(`^${BULLET}\\[FLAKEY TEST - TOOK \\d`), status: 'flaked' },
  { pattern: new RegExp(`^(?:[SP]|\\[${SUITE_NODE}\\]) \\[(?:SKIPPED|PENDING)\\]`), status: 'skipped' },
  { pattern: /^[•+] \[(?:SLOW TEST:|MEASUREMENT)/, status: 'passed', isV1: true },
  { pattern: /^(?:\S{1,9} )?(?:Failure|Panic|Timeout)(?: in S[\w ]+\(\w+\))? \[\d/, status: 'failed', isV1: true },
  { pattern: /^S \[SKIPPING\]/, status: 'skipped', isV1: true },
];

export function parseVerdict(text: string): Verdict | null {
  if (text.length > MAX_LENGTH || !/(?:\d seconds|PENDING|SKIPPED|MEASUREMENT)\]$/.test(text)) return null;
  const shape = SHAPES.find(({ pattern }) => pattern.test(text));
  if (!shape) return null;
  const seconds = /([\d.]+) seconds\]$/.exec(text)?.[1];
  return {
    status: shape.status,
    isV1: shape.isV1 ?? false,
    seconds: seconds === undefined ? null : Number.parseFloat(seconds) || 0,
    attempts: Number(/TOOK (\d{1,4}) /.exec(text)?.[1] ?? 1),
    node: /\((\w+Each)\) \[/.exec(text)?.[1] ?? null,
  };
}

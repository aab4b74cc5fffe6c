import { cleanMessage } from '../extract/message.js';
import type { Extraction, JobError, JobErrorKind, TestFailure } from '../model/results.js';
import { columns, indent, inert, paint, terminalWidth, wrap } from './terminal.js';

const MARGIN = 2;
const MAX_LINES = 50;
const SKIMMED_LENGTH = 1400;
const MAX_CUT_OFF_NAMED = 10;

const NO_NAME = '(a spec that the text does not name)';

const JOB_ERRORS: Record<JobErrorKind, string> = {
  cluster: 'The cluster did not come up',
  'image-pull': 'An image could not be pulled',
  build: 'The build failed',
  panic: 'A panic ended the run',
  race: 'The race detector failed the run',
  timeout: 'The run timed out',
  pod: 'A pod failed',
  'merge-conflict': 'The change does not merge',
  aborted: 'The run was aborted',
  other: 'The run failed outside any test',
};

/** What `flakehound extract` prints for a person. */
export function extractionReport(extraction: Extraction): string {
  const { jobError } = extraction;
  const failures = [...extraction.failures, ...extraction.nameless.map((each) => ({ ...each, name: NO_NAME }))];
  const firstWith = new Map<string, number>();
  const sections = failures.map((failure, index) => {
    const first = firstWith.get(failure.message);
    if (first === undefined && failure.message !== '') firstWith.set(failure.message, index);
    return failureSection(failure, index, first);
  });
  return [...sections, jobError && jobErrorSection(jobError), cutOffSection(extraction), totals(extraction)]
    .filter(Boolean)
    .join('\n\n');
}

function failureSection(failure: TestFailure, index: number, sameAs: number | undefined): string {
  const verdict = failure.status === 'flaked' ? paint('yellow', 'FLAKED') : paint('red', 'FAILED');
  const number = `${index + 1}.`;
  const name = wrap(failure.name, terminalWidth() - 12).replaceAll('\n', `\n${' '.repeat(number.length + 8)}`);
  const message =
    sameAs === undefined ? inert(skimmable(failure.message)) : paint('dim', `The same message as ${sameAs + 1}.`);
  const parts = [
    paint('dim', facts(failure)),
    message || paint('dim', 'The output has no message for it.'),
    steps(failure),
  ];
  return `${number} ${verdict} ${paint('bold', name)}\n${indent(parts.filter(Boolean).join('\n\n'), MARGIN)}`;
}

/** An object dump would push everything else off the screen. */
function skimmable(message: string): string {
  return message.split('\n').length > MAX_LINES ? cleanMessage(message, SKIMMED_LENGTH) : message;
}

function facts(failure: TestFailure): string {
  const { location, node, durationSeconds, attempts } = failure;
  const rows: [string, string | null | false][] = [
    ['at', location && (node && node !== 'It' ? `${location} (in ${node})` : location)],
    ['assertion', failure.innerLocation],
    ['declared', failure.declaredAt !== location && failure.declaredAt],
    ['suite', failure.suite],
    ['labels', failure.labels.join(', ')],
    ['namespace', failure.namespace],
    ['took', durationSeconds !== null && `${Number(durationSeconds.toFixed(durationSeconds < 10 ? 3 : 0))} s`],
    ['attempts', attempts > 1 && String(attempts)],
    ...failure.concurrent.map((name, index): [string, string] => [index === 0 ? 'beside' : '', name]),
  ];
  return columns(rows.flatMap(([label, value]) => (value ? [[label, value]] : [])));
}

function steps({ steps, failedAt }: TestFailure): string {
  if (steps.length === 0) return '';
  const clock = (at: number | null): string[] => (at === null ? [] : [new Date(at).toISOString().slice(11, 23)]);
  const rows = steps.map(({ text, at }) => [...clock(at), text]);
  if (failedAt !== null) rows.push([...clock(failedAt), '(failed)']);
  return `${paint('dim', 'Last steps')}\n${indent(columns(rows), MARGIN)}`;
}

function jobErrorSection({ kind, message }: JobError): string {
  return `${paint('red', `${JOB_ERRORS[kind]}:`)}\n${indent(inert(message), MARGIN)}`;
}

function cutOffSection({ cutOff }: Extraction): string {
  if (cutOff.length === 0) return '';
  const names = cutOff.slice(0, MAX_CUT_OFF_NAMED).map(({ name }) => inert(name));
  if (cutOff.length > names.length) names.push(`and ${cutOff.length - names.length} more`);
  return `${paint('yellow', 'Cut off before a result:')}\n${indent(names.join('\n'), MARGIN)}`;
}

function totals({ counts: named, nameless, jobError, incomplete }: Extraction): string {
  const counts = { ...named, failed: named.failed + nameless.length };
  const parts = (['failed', 'flaked', 'passed', 'skipped'] as const).filter((status) => counts[status] > 0);
  const line = parts.map((status) => `${counts[status]} ${status}`).join(', ');
  if (incomplete)
    return paint('yellow', `Incomplete: not everything could be read. The rest has ${line || 'no results'}.`);
  if (parts.length === 0) return 'No test results.';
  return counts.failed + counts.flaked > 0 || jobError ? paint('bold', line) : paint('green', `No failures: ${line}`);
}

import type { Step } from '../../model/results.js';
import type { Instant } from '../../model/time.js';
import { plainText } from '../clean-text.js';
import { field, listField, numberField, textField } from '../json-fields.js';
import type { Failure, Status, TestResult } from '../test-result.js';
import { specFailure, wasOnlyInterrupted } from './spec-failure.js';

export type ReportedSuite = { name: string | null; isParallel: boolean; isDryRun: boolean };

const NANOSECONDS = 1e9;

/** A spec's state in Ginkgo's reports, JSON and JUnit. Null for a word that Ginkgo does not use. */
export function statusOfState(state: string, attempts: number, message: string): Status | null {
  if (state === 'passed') return attempts > 1 ? 'flaked' : 'passed';
  if (state === 'skipped' || state === 'pending') return 'skipped';
  if (state === 'interrupted') return wasOnlyInterrupted(message) ? 'cut-off' : 'failed';
  return ['failed', 'panicked', 'timedout', 'aborted'].includes(state) ? 'failed' : null;
}

/** One of a JSON report's `SpecReports`. Null if its state is unknown. */
export function resultOfSpec(spec: unknown, suite: ReportedSuite): TestResult | null {
  const node = textField(spec, 'LeafNodeType');
  // `MustPassRepeatedly` makes attempts too, all of which passed.
  const attempts = (numberField(spec, 'MaxMustPassRepeatedly') ?? 0) > 1 ? 1 : (numberField(spec, 'NumAttempts') ?? 1);
  const status = statusOfState(textField(spec, 'State'), attempts, textField(field(spec, 'Failure'), 'Message'));
  if (status === null) return null;
  const texts = [...listField(spec, 'ContainerHierarchyTexts'), textField(spec, 'LeafNodeText')].filter(isText);
  const labels = [...listField(spec, 'ContainerHierarchyLabels').flat(), ...listField(spec, 'LeafNodeLabels')];
  const [start, end] = [timeOf(spec, 'StartTime'), timeOf(spec, 'EndTime')];
  const result: TestResult = {
    name: (node === 'It' || node === '' ? texts : [`[${node}]`, ...texts]).join(' '),
    labels: [...new Set(labels.filter(isText))],
    suite: suite.name,
    framework: 'ginkgo',
    status: suite.isDryRun ? 'skipped' : status,
  };
  if (suite.isParallel && start && end && status !== 'skipped') result.span = { start, end };
  if (result.status !== 'failed' && result.status !== 'flaked') return result;
  const runTime = numberField(spec, 'RunTime');
  result.failure = {
    ...failureOfSpec(spec, status),
    declaredAt: locationOf(field(spec, 'LeafNodeLocation')),
    attempts: Math.max(attempts, 1),
    durationSeconds: runTime === null ? null : runTime / NANOSECONDS,
    startedAt: start,
  };
  return result;
}

function failureOfSpec(spec: unknown, status: Status): Failure {
  const failure = field(status === 'flaked' ? listField(spec, 'AdditionalFailures')[0] : spec, 'Failure');
  const location = field(failure, 'Location');
  const recorded = {
    message: plainText(textField(failure, 'Message')),
    location: locationOf(location),
    node: textField(failure, 'FailureNodeType') || null,
    at: timeOf(field(failure, 'TimelineLocation'), 'Time'),
    panic: textField(failure, 'ForwardedPanic'),
    stack: textField(location, 'FullStackTrace'),
  };
  return specFailure(recorded, stepsBefore(failure, listField(spec, 'SpecEvents')));
}

/** The steps of the attempt in which the failure happened. */
function stepsBefore(failure: unknown, events: unknown[]): Step[] {
  const orderOf = (event: unknown): number => numberField(field(event, 'TimelineLocation'), 'Order') ?? 0;
  const isOfType = (type: string) => (event: unknown) => textField(event, 'SpecEventType') === type;
  const earlier = events.filter((event) => orderOf(event) < orderOf(failure));
  return earlier
    .slice(earlier.findLastIndex(isOfType('Retry')) + 1)
    .filter(isOfType('By'))
    .map((event) => ({ text: textField(event, 'Message'), at: timeOf(field(event, 'TimelineLocation'), 'Time') }));
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}

function locationOf(location: unknown): string | null {
  const file = textField(location, 'FileName');
  return file === '' ? null : `${file}:${numberField(location, 'LineNumber') ?? 0}`;
}

/** Go's zero time, in the year 1, means none. */
function timeOf(value: unknown, key: string): Instant | null {
  const time = Date.parse(textField(value, key));
  return time > 0 ? time : null;
}

import type { Explanation, PassedTest } from '../model/explanation.js';
import { clock } from '../model/phrases.js';
import type { RunAddress, RunRef } from '../model/run.js';
import type { Instant } from '../model/time.js';
import { Collector, type Excerpt } from './collect.js';
import { OtherLogs, READ_PAST, type Watched, writerOf } from './compare/other-logs.js';
import type { Reading } from './compare/passing-run.js';
import { OWN_OUTPUT } from './compare/trace.js';
import { type Evidence, evidenceOf } from './evidence.js';
import { findingsOf } from './findings/index.js';
import { Budget, Reader, type RunFolder } from './folder.js';
import { readOutputs } from './own-output.js';
import { pagesOf } from './pages.js';
import { safe } from './quoting.js';
import { readReport } from './reports.js';
import { logFilesOf, namespaceOf, priorityOf } from './sources.js';
import { type Failed, predecessorOf, type Target, targetOf } from './target.js';
import { timelineOf } from './timeline.js';

export type { RunFolder } from './folder.js';
export type { Failed } from './target.js';

/** More failures than this in one run have a common cause, and the first ones show it. */
export const MAX_EXPLAINED = 10;

/** A passing run, and what one test logged in it. That is null if the run could not be read. */
export type Passing = { run: RunAddress & Pick<RunRef, 'pulls'>; test: PassedTest | null };

type Options = {
  /** Any moment of the run. It gives the year to lines that have none. */
  near: Instant;
  /** The most stored bytes to read, of the run and its baselines together. */
  budget: number;
  /** For each of the tests, its passing runs: the most trusted first. It is asked once the failed run has been read. */
  baselines?: (reading: Reading) => Promise<Passing[][]>;
};

/**
 * Findings and a timeline for each of the first failures, from one pass over the run's logs.
 * A log that is missing, cut, huge or binary gives a note.
 */
export async function explainRun(
  allFailures: Failed[],
  folder: RunFolder,
  options: Options,
): Promise<{ explanations: Explanation[]; bytesRead: number; wasInterrupted: boolean }> {
  const failures = allFailures.slice(0, MAX_EXPLAINED);
  if (failures.length === 0) return { explanations: [], bytesRead: 0, wasInterrupted: false };
  const near = failures.find(({ failedAt }) => failedAt)?.failedAt ?? options.near;
  const budget = new Budget(options.budget);
  const reader = new Reader(folder, budget);
  const files = logFilesOf(folder.files);
  const { specs, traces, isWhole } = await readOutputs(reader, files, failures, { near, isPassingRun: false });
  for (const file of files)
    if (file.source.role === 'report') await reader.read(file, (bytes) => readReport(bytes, specs));
  const targets = failures.map((failure) => targetOf(failure, specs, traces.get(failure.name)));
  for (const { trace } of isWhole ? [] : targets) trace.writers.delete(OWN_OUTPUT);

  const own = targets.flatMap(({ namespaces }) => namespaces);
  const foreign = new Set(specs.flatMap(({ namespaces }) => namespaces).filter((name) => !own.includes(name)));
  const timed = targets.filter(({ failedAt }) => failedAt);
  const collector = new Collector(targets, specs, near);
  const others = new OtherLogs(timed.map(watchOf), near);
  const logs = files
    .filter(({ source: { role, pod } }) => role !== 'report' && !(pod && foreign.has(namespaceOf(pod))))
    .filter(({ source: { role } }) => timed.length > 0 || role === 'output' || role === 'race')
    .sort((a, b) => priorityOf(a.source, own) - priorityOf(b.source, own));
  for (const file of logs) {
    const isOwnPod = own.includes(namespaceOf(file.source.pod ?? '/'));
    const read = (bytes: AsyncIterable<Uint8Array>): Promise<void> =>
      collector.readLog(file, isOwnPod ? pagesOf(bytes) : others.read(file, pagesOf(bytes)));
    if (collector.isFull || !(await reader.read(file, read))) others.lack(file);
  }
  others.end();
  const notes = [
    ...reader.notes(),
    ...(collector.isFull ? ['So many lines bear on the failure that some logs were left unread.'] : []),
  ];

  const excerpts = targets.map((target) => collector.excerptsOf(target));
  const writers = [...busyWriters(excerpts.flat(), own), ...(others.hasOutsideLines ? [OWN_OUTPUT] : [])];
  const compared = targets.filter((target) => isWorthComparing(target, writers));
  const reading = { tests: compared.map(({ failure }) => failure), writers, near, budget };
  const passing = (compared.length > 0 && (await options.baselines?.(reading))) || [];
  const explanations = targets.map((target, index) => {
    const runs = passing[compared.indexOf(target)] ?? [];
    const baselines = runs.flatMap(({ run, test }, at) => (test ? { number: at + 1, pulls: run.pulls, test } : []));
    const evidence = evidenceOf(target, specs, excerpts[index] ?? [], baselines);
    return explanationOf(evidence, runs, [
      ...(compared.includes(target) ? whyUncompared(evidence, runs) : []),
      ...notes,
    ]);
  });
  return { explanations, bytesRead: budget.bytesRead, wasInterrupted: budget.wasInterrupted };
}

/** The controllers outside the test's process that handle the suite's objects. */
function busyWriters(excerpts: Excerpt[], ownNamespaces: string[]): string[] {
  const busy = excerpts.filter(
    ({ source, own, others }) =>
      own.length + others.length > 0 && !ownNamespaces.includes(namespaceOf(source.pod ?? '/')),
  );
  return [...new Set(busy.flatMap(({ source }) => writerOf(source) || []))];
}

/** No passing run is fetched for a test that has no logger's line, or whose lines cannot be told from others'. */
function isWorthComparing({ failure, trace, failedAt }: Target, writers: string[]): boolean {
  if (failure.framework !== 'ginkgo' && failure.framework !== 'go') return false;
  if (failedAt > 0 && writers.length > 0) return true;
  return (
    trace.writers.has(OWN_OUTPUT) &&
    trace.tallies().some(({ isRecord, first }) => isRecord && (first.isStamped || failure.framework === 'go'))
  );
}

const watchOf = ({ trace, start, failedAt }: Target): Watched => ({
  trace,
  from: start,
  to: failedAt + READ_PAST,
});

function explanationOf(evidence: Evidence, passing: Passing[], notes: string[]): Explanation {
  const { start, failedAt, namespaces, pods, specs, comparison } = evidence;
  const findings = findingsOf(evidence);
  const predecessor = predecessorOf(evidence, specs);
  return {
    findings,
    timeline: timelineOf(evidence, findings),
    window: failedAt ? { from: start, to: failedAt } : null,
    namespaces,
    pods: pods.map(({ name, uid, node }) => ({
      name: safe(name, 253),
      uid: uid && safe(uid, 64),
      node: node && safe(node, 253),
    })),
    predecessor: predecessor && safe(predecessor.name, 1000),
    baselines: passing.map(({ run: { job, build, bucket, path } }, index) => ({
      ...{ job, build, bucket, path },
      isCompared: comparison.baselines.some(({ number }) => number === index + 1),
    })),
    notes: [...blindSpots(evidence), ...notes],
  };
}

function whyUncompared({ comparison }: Evidence, passing: Passing[]): string[] {
  if (comparison.baselines.length > 0) return [];
  if (passing.length === 0) return ['There was no passing run to compare with.'];
  if (passing.every(({ test }) => !test)) return ['No passing run could be read, or the budget was spent.'];
  const whose = passing.some(({ run }) => run.pulls.length > 0) ? ' of merged code, or of two authors,' : '';
  return [`No passing run${whose} has logs of this step to compare with.`];
}

function blindSpots({ start, failedAt, namespaces, excerpts, controllers, trace }: Evidence): string[] {
  if (!failedAt) return ['The run does not tell when this failed, so only its own output was read.'];
  const during = `${clock(start)}–${clock(failedAt)} UTC`;
  const covering = excerpts.filter(({ source, first, last, own }) =>
    source.role === 'output' || source.role === 'events'
      ? own.length > 0
      : first && last && first.time <= failedAt && last.time >= start,
  );
  if (covering.length === 0 && !trace.hasControllerLines) return [`No log covers the spec's window, ${during}.`];
  const isUncovered =
    !controllers.some((log) => covering.includes(log)) && controllers.some(({ source }) => source.pod);
  return [
    ...(isUncovered ? [`No controller's log covers the spec's window, ${during}.`] : []),
    ...(namespaces.length === 0
      ? ['The spec names no namespace, so its objects cannot be told from those of others.']
      : []),
  ];
}

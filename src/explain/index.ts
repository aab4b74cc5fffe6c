import type { Explanation } from '../model/explanation.js';
import { clock } from '../model/phrases.js';
import type { Instant } from '../model/time.js';
import { Collector } from './collect.js';
import { safe } from './entry.js';
import { type Evidence, evidenceOf } from './evidence.js';
import { findingsOf } from './findings/index.js';
import { Reader, type RunFolder } from './folder.js';
import { pagesOf } from './pages.js';
import { type LogFile, logFilesOf, namespaceOf, priorityOf } from './sources.js';
import { readOutput, readReport, type SpecRun } from './spec-runs.js';
import { type Failed, predecessorOf, targetOf } from './target.js';
import { timelineOf } from './timeline.js';

export type { RunFolder } from './folder.js';
export type { Failed } from './target.js';

/** More failures than this in one run have a common cause, and the first ones show it. */
export const MAX_EXPLAINED = 10;

type Options = {
  /** Any moment of the run. It gives the year to lines that have none. */
  near: Instant;
  /** The most stored bytes to read. */
  budget: number;
};

/**
 * Findings and a timeline for each of the first failures, from one pass over the run's logs.
 * A log that is missing, cut, huge or binary gives a note.
 */
export async function explainRun(
  failures: Failed[],
  folder: RunFolder,
  options: Options,
): Promise<{ explanations: Explanation[]; bytesRead: number; wasInterrupted: boolean }> {
  if (failures.length === 0) return { explanations: [], bytesRead: 0, wasInterrupted: false };
  const near = failures.find(({ failedAt }) => failedAt)?.failedAt ?? options.near;
  const reader = new Reader(folder, options.budget);
  const files = logFilesOf(folder.files);
  const specs = await readSpecs(reader, files, near);
  const targets = failures.slice(0, MAX_EXPLAINED).map((failure) => targetOf(failure, specs));

  const own = targets.flatMap(({ namespaces }) => namespaces);
  const foreign = new Set(specs.flatMap(({ namespaces }) => namespaces).filter((name) => !own.includes(name)));
  const hasWindow = targets.some(({ failedAt }) => failedAt);
  const collector = new Collector(targets, specs, near);
  const logs = files
    .filter(({ source: { role, pod } }) => role !== 'report' && !(pod && foreign.has(namespaceOf(pod))))
    .filter(({ source: { role } }) => hasWindow || role === 'output' || role === 'race')
    .sort((a, b) => priorityOf(a.source, own) - priorityOf(b.source, own));
  for (const file of logs) {
    if (collector.isFull) break;
    await reader.read(file, (bytes) => collector.readLog(file, pagesOf(bytes)));
  }
  const notes = [
    ...reader.notes(),
    ...(collector.isFull ? ['So many lines bear on the failure that some logs were left unread.'] : []),
  ];
  const explanations = targets.map((target) =>
    explanationOf(evidenceOf(target, specs, collector.excerptsOf(target)), notes),
  );
  return { explanations, bytesRead: reader.bytesRead, wasInterrupted: reader.wasInterrupted };
}

async function readSpecs(reader: Reader, files: LogFile[], near: Instant): Promise<SpecRun[]> {
  const specs: SpecRun[] = [];
  // A step's own log comes before the job's, which may repeat only its end.
  const outputs = files.filter(({ source }) => source.role === 'output').sort((a, b) => b.name.length - a.name.length);
  for (const file of outputs)
    await reader.read(file, (bytes) => readOutput(file.name, pagesOf(bytes), near, specs), true);
  for (const file of files)
    if (file.source.role === 'report') await reader.read(file, (bytes) => readReport(bytes, specs));
  return specs;
}

function explanationOf(evidence: Evidence, notes: string[]): Explanation {
  const { start, failedAt, namespaces, pods, specs } = evidence;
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
    notes: [...blindSpots(evidence), ...notes],
  };
}

function blindSpots({ start, failedAt, namespaces, excerpts, controllers }: Evidence): string[] {
  if (!failedAt) return ['The run does not tell when this failed, so no log can be matched with it.'];
  const during = `${clock(start)}–${clock(failedAt)} UTC`;
  const covering = excerpts.filter(({ source, first, last, own }) =>
    source.role === 'output' || source.role === 'events'
      ? own.length > 0
      : first && last && first.time <= failedAt && last.time >= start,
  );
  if (covering.length === 0) return [`No log covers the spec's window, ${during}.`];
  const isUncovered =
    !controllers.some((log) => covering.includes(log)) && controllers.some(({ source }) => source.pod);
  return [
    ...(isUncovered ? [`No controller's log covers the spec's window, ${during}.`] : []),
    ...(namespaces.length === 0
      ? ['The spec names no namespace, so its objects cannot be told from those of others.']
      : []),
  ];
}

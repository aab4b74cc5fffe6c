import type { Finding } from '../../model/explanation.js';
import { SECOND } from '../../model/time.js';
import { arrivalOf, awaitsRemoval, expectationOf } from '../awaited.js';
import { byTime, type Entry } from '../entry.js';
import { type Evidence, finding, span } from '../evidence.js';
import { type Pod, STAGES, type Stage } from '../pods.js';
import { quote } from '../quoting.js';

/** After a short wait, what comes this much later is still "late" rather than unrelated. */
const LEAST_PATIENCE = 30 * SECOND;

type Milestone = { stage: Stage; words: string; expectation: RegExp; underWayAt: Stage[] };

/** Clean-up ends and removes every pod, so a milestone counts only if it was under way when the spec gave up. */
const MILESTONES: Milestone[] = [
  { stage: 'succeeded', words: 'was marked Succeeded', expectation: /finish|complet|succe/i, underWayAt: ['exited'] },
  { stage: 'removed', words: 'was removed', expectation: /gone|delet|remov|empty/i, underWayAt: ['deleted'] },
  {
    stage: 'ready',
    words: 'was marked Ready',
    expectation: /ready|availab/i,
    underWayAt: ['added', 'scheduled', 'started'],
  },
  { stage: 'started', words: 'started', expectation: /run|start/i, underWayAt: ['added', 'scheduled', 'pulling'] },
];

/** What the spec waited for came after it gave up. */
export function late(evidence: Evidence): Finding | null {
  const { waited, failedAt } = evidence;
  if (waited === null) return null;
  const isLate = (entry?: Entry): entry is Entry =>
    entry !== undefined && entry.time > failedAt && entry.time - failedAt <= Math.max(waited, LEAST_PATIENCE);
  const expectation = expectationOf(evidence);
  const ofPods = MILESTONES.flatMap((milestone) =>
    evidence.pods.flatMap((pod) => {
      const entry = pod.reached[milestone.stage];
      return isLate(entry) && wasUnderWay(evidence, pod, milestone) ? [{ pod, milestone, entry }] : [];
    }),
  ).sort(
    (a, b) => Number(b.milestone.expectation.test(expectation)) - Number(a.milestone.expectation.test(expectation)),
  );
  const arrival = [arrivalOf(evidence)].find((found) => isLate(found?.entry));
  const [ofPod] = ofPods;
  if (ofPod && (!arrival || ofPod.milestone.expectation.test(expectation))) {
    const { pod, milestone, entry } = ofPod;
    const slowest = slowestStage(pod, entry, failedAt - waited);
    const stage = slowest
      ? `; its slowest stage, ${span(slowest.took)}, was from ${slowest.from.words} to ${slowest.to.words}`
      : '';
    return finding('late', {
      gist: `The pod ${milestone.words} after the spec gave up`,
      text: `The pod ${quote(pod.name)} ${milestone.words} ${span(entry.time - failedAt)} after the spec gave up${stage}.`,
      milliseconds: entry.time - failedAt,
      lines: [entry, arrival?.entry, slowest?.from.entry, slowest?.to.entry, evidence.mark],
      focus: /\\?"phase\\?":\\?"\w+|exitCode=/,
    });
  }
  if (!arrival) return null;
  const { entry, object, state } = arrival;
  return finding('late', {
    gist: 'What the spec waited for came after it gave up',
    text: `${quote(object)} was logged as ${quote(state)} ${span(entry.time - failedAt)} after the spec gave up its wait of ${span(waited)}.`,
    milliseconds: entry.time - failedAt,
    lines: [entry, ofPod?.entry, evidence.mark],
  });
}

function wasUnderWay(evidence: Evidence, { reached, logs }: Pod, { stage, underWayAt }: Milestone): boolean {
  const { failedAt } = evidence;
  const isEarly = (entry?: Entry | null): boolean => (entry?.time ?? Number.NaN) <= failedAt;
  if (stage === 'removed' && !awaitsRemoval(evidence)) return false;
  if (stage === 'succeeded') {
    // A process that is told to stop may well exit with 0.
    const deletedAt = reached.deleted?.time ?? Number.POSITIVE_INFINITY;
    return (reached.exited ?? reached.succeeded ?? { time: deletedAt }).time < deletedAt;
  }
  // At its default verbosity the kubelet does not tell of a start, but the container's own log does.
  if (stage === 'started' && (logs.some(({ first }) => isEarly(first)) || isEarly(reached.ready))) return false;
  return underWayAt.some((earlier) => isEarly(reached[earlier]));
}

type Moment = { entry: Entry; words: string };

function slowestStage(
  { reached, logs }: Pod,
  end: Entry,
  waitStart: number,
): { from: Moment; to: Moment; took: number } | null {
  const lastLine = logs
    .flatMap(({ last }) => last ?? [])
    .sort(byTime)
    .at(-1);
  const moments = (Object.keys(STAGES) as Stage[])
    .flatMap((stage): Moment[] => (reached[stage] ? [{ entry: reached[stage], words: STAGES[stage].words }] : []))
    .concat(lastLine && reached.exited ? [{ entry: lastLine, words: 'its last log line' }] : [])
    .filter(({ entry }) => entry.time <= end.time)
    .sort((a, b) => byTime(a.entry, b.entry));
  const stages = moments.flatMap((to, index) => {
    const from = moments[index - 1];
    return from && to.entry.time > waitStart ? [{ from, to, took: to.entry.time - from.entry.time }] : [];
  });
  return stages.sort((a, b) => b.took - a.took)[0] ?? null;
}

import type { Finding } from '../../model/explanation.js';
import { words } from '../../model/phrases.js';
import type { Excerpt, Signal } from '../collect.js';
import type { Entry } from '../entry.js';
import { beforeFailure, type Evidence, finding, servesSpec } from '../evidence.js';
import { mentions } from '../names.js';
import { quote } from '../quoting.js';
import { PANIC, RACE } from '../signals.js';
import { namespacesIn } from '../spec-runs.js';
import { LOOK_BACK } from '../target.js';

/** A spec's body may go on this far below the line at which it failed. */
const REST_OF_A_SPEC = 40;

/** A panic or a data race came before the symptom. */
export function firstError(evidence: Evidence): Finding | null {
  for (const kind of [panic, race]) {
    for (const excerpt of evidence.excerpts) {
      const found = kind(evidence, excerpt);
      if (found) return found;
    }
  }
  return null;
}

function isInOutput({ spec, mark }: Evidence, { file, line }: Entry): boolean {
  const output = spec?.output;
  return output?.file === file && line >= output.firstLine && line <= Math.max(mark?.line ?? 0, output.lastLine);
}

function panic(evidence: Evidence, { source, signals }: Excerpt): Finding | null {
  const { start, failedAt, namespaces, failure } = evidence;
  if (source.pod && !servesSpec(evidence, source.pod)) return null;
  const [first, ...later] = signals.filter((signal) => {
    const { says, time } = signal;
    if (!PANIC.test(says) || time > failedAt || failure.message.includes(says)) return false;
    if (namespaces.some((name) => mentions(says, name))) return true;
    // A reconciler recovers, so its panic on another spec's object harms only that one.
    if (namespacesIn(says).length > 0) return false;
    if (source.role === 'output') return isInOutput(evidence, signal);
    return time >= start - (/^(?:panic|fatal error): /.test(says) ? LOOK_BACK : 0);
  });
  if (!first) return null;
  const value = /(?:"panic": ?"|panic="|panic: |fatal error: |panic serving \S+ )((?:[^"\\]|\\.)+)/.exec(
    first.says,
  )?.[1];
  const when = words(source.pod ? quote(source.pod) : 'A controller', 'panicked', beforeFailure(evidence, first));
  return finding('first-error', {
    gist: 'A controller panicked',
    text: `${when}${value ? `: ${quote(value)}` : ''}.`,
    lines: [first, ...later.slice(0, 2)],
  });
}

function race(evidence: Evidence, { source, signals }: Excerpt): Finding | null {
  const report = signals.find((signal) => RACE.test(signal.says) && bearsOnSpec(evidence, signal, source));
  if (!report) return null;
  const accesses = report.below.flatMap(({ says }, index) => {
    if (!/^(?:Previous )?(?:atomic )?(?:read|write) at /i.test(says)) return [];
    return (
      report.below.slice(index + 1).find((frame) => /\(\)$/.test(frame.says) && !frame.says.startsWith('runtime.')) ??
      []
    );
  });
  const names = accesses.map(({ says }) => says.replace(/^.*\//, '').replace(/\(\)$/, ''));
  const frame = report.below.find((entry) => isInSpec(evidence, entry));
  const between = names.length === 2 ? ` between ${names.map((name) => quote(name)).join(' and ')}` : '';
  return finding('first-error', {
    gist: 'A data race was reported',
    text: `The race detector reported a data race${between}${frame ? ', reached from this spec' : ''}.`,
    lines: [report, ...accesses, frame],
  });
}

/** A report has no time of its own, so its stacks must tell whose it is. */
function bearsOnSpec(evidence: Evidence, report: Signal, { role, pod }: Excerpt['source']): boolean {
  const { start, failedAt, failure } = evidence;
  if (pod) return servesSpec(evidence, pod) && report.time >= start && report.time <= failedAt;
  if (isInOutput(evidence, report) || report.below.some((frame) => isInSpec(evidence, frame))) return true;
  if (failure.framework === 'go' && report.below.some(({ says }) => says.includes(`.${failure.name.split('/')[0]}`)))
    return true;
  return role === 'race' && !report.below.some(({ says }) => /(?<!suite)_test\.go:/.test(says));
}

function isInSpec({ failure: { declaredAt, location } }: Evidence, { says }: Entry): boolean {
  const [file = '', first = ''] = (declaredAt ?? location ?? '').split(/:(?=\d+$)/);
  const last = location?.startsWith(`${file}:`) ? location.slice(file.length + 1) : first;
  const line = file ? Number.parseInt(says.split(`${file}:`)[1] ?? '', 10) : Number.NaN;
  return (
    line >= Number(first) - (declaredAt ? 0 : REST_OF_A_SPEC) &&
    line <= Math.max(Number(first), Number(last)) + REST_OF_A_SPEC
  );
}

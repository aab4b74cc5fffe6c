import {
  type ExplainedFailure,
  FINDING_KINDS,
  type FindingKind,
  type FlakeExplanation,
  type Outline,
} from '../../model/explanation.js';
import { isCorroborated } from '../../model/witness.js';

/** A kind of finding that several of a flake's explained failures show. */
export type Recurrence = {
  kind: FindingKind;
  failures: number;
  of: number;
  /** The least and the most that it measured. */
  seconds: [number, number] | null;
  text: string;
};

const PHRASES: Record<FindingKind, { found: string; measured?: string }> = {
  'first-error': { found: 'An earlier error' },
  restart: { found: 'A restart' },
  pod: { found: "A pod's trouble" },
  late: { found: 'Late', measured: 'by' },
  neighbour: { found: "Another spec's touch" },
  silence: { found: 'Silence', measured: 'for' },
  assertion: { found: 'A fragile assertion' },
};

const brief = (seconds: number): string => String(seconds < 10 ? Number(seconds.toPrecision(2)) : Math.round(seconds));

/** The most frequent first: "Late in 4 of 5 failures, by 2 to 9 s." */
export function recurrencesOf(explained: ExplainedFailure[]): Recurrence[] {
  const all = explained.flatMap(({ explanation }) => explanation.findings);
  const recurrences = FINDING_KINDS.flatMap((kind): Recurrence[] => {
    const found = all.filter((finding) => finding.kind === kind);
    if (found.length < 2) return [];
    const { found: what, measured } = PHRASES[kind];
    const figures = found.flatMap(({ seconds }) => (measured && seconds !== null ? seconds : []));
    const seconds: Recurrence['seconds'] = figures.length > 0 ? [Math.min(...figures), Math.max(...figures)] : null;
    const range = seconds ? `, ${measured} ${[...new Set(seconds.map(brief))].join(' to ')} s` : '';
    const text = `${what} in ${found.length} of ${explained.length} failures${range}.`;
    return [{ kind, failures: found.length, of: explained.length, seconds, text }];
  });
  return recurrences.sort((a, b) => b.failures - a.failures);
}

/** The spec that ran just before it, if that was the same in every failure that tells, and they are several. */
export function steadyPredecessor(explained: ExplainedFailure[]): { name: string; failures: number } | null {
  const names = explained.flatMap(({ explanation }) => explanation.predecessor ?? []);
  const [name] = names;
  return name && names.length > 1 && names.every((other) => other === name) ? { name, failures: names.length } : null;
}

/** The kinds that an issue may quote: those that merged code, or the runs of two authors, show. */
export function quotableKinds(shown: Outline['shown']): FindingKind[] {
  return FINDING_KINDS.filter((kind) => isCorroborated(shown.filter(({ kinds }) => kinds.includes(kind))));
}

/** What an issue would tell of. Only a new topic is worth an edit. */
export function topicsOf({ shown, hasOwners }: Outline): string[] {
  const hasTimeline = shown.some(({ pulls, hasLines }) => hasLines && pulls.length === 0);
  return [...quotableKinds(shown), ...(hasTimeline ? ['timeline'] : []), ...(hasOwners ? ['owners'] : [])];
}

export function outlineOf({ failures, background }: FlakeExplanation): Outline {
  const shown = failures.map(({ run: { pulls }, explanation: { findings, timeline } }) => ({
    pulls,
    kinds: findings.map(({ kind }) => kind),
    hasLines: timeline.some(({ mark }) => mark === null),
  }));
  return { shown, hasOwners: Boolean(background?.owners) };
}

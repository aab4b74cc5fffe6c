import {
  type ExplainedFailure,
  FINDING_KINDS,
  type Finding,
  type FindingKind,
  type FlakeExplanation,
  type Outline,
} from '../../model/explanation.js';
import { groupBy } from '../../model/group-by.js';
import { isCorroborated } from '../../model/witness.js';

/** A finding that several of a flake's explained failures show. */
export type Recurrence = {
  kind: FindingKind;
  gist: string;
  failures: number;
  of: number;
  /** The least and the most that it measured. */
  seconds: [number, number] | null;
  text: string;
};

const PHRASES: Record<Exclude<FindingKind, 'excerpt'>, { found: string; measured?: string }> = {
  'first-error': { found: 'The same crash or race' },
  restart: { found: 'A restart' },
  pod: { found: "A pod's trouble" },
  slow: { found: 'Slow there', measured: 'for' },
  error: { found: 'The same error' },
  late: { found: 'Late', measured: 'by' },
  neighbour: { found: "Another spec's touch" },
  new: { found: 'The same new line' },
  missing: { found: 'The same missing line' },
  silence: { found: 'Silence', measured: 'for' },
  assertion: { found: 'A fragile assertion' },
};

const ABOUT_A_LINE: FindingKind[] = ['error', 'new', 'missing'];

const brief = (seconds: number): string => String(seconds < 10 ? Number(seconds.toPrecision(2)) : Math.round(seconds));

/** The most frequent first: "Late in 4 of 5 explained failures, by 2 to 9 s." */
export function recurrencesOf(explained: ExplainedFailure[]): Recurrence[] {
  const all = explained.flatMap(({ explanation }) => explanation.findings);
  const recurrences = [...groupBy(all, ({ gist }) => gist)].flatMap(([gist, found]): Recurrence[] => {
    const kind = found[1]?.kind;
    if (!kind || kind === 'excerpt') return [];
    const { found: what, measured } = PHRASES[kind];
    const figures = found.flatMap(({ seconds }) => (measured && seconds !== null ? seconds : []));
    const seconds: Recurrence['seconds'] = figures.length > 0 ? [Math.min(...figures), Math.max(...figures)] : null;
    const range = seconds ? `, ${measured} ${[...new Set(seconds.map(brief))].join(' to ')} s` : '';
    const text = `${what} in ${found.length} of ${explained.length} explained failures${range}.`;
    return [{ kind, gist, failures: found.length, of: explained.length, seconds, text }];
  });
  return recurrences.sort((a, b) => b.failures - a.failures);
}

/** For a list that stands apart from the findings: "the same line" is followed by that line's words. */
export function namedRecurrencesOf(explained: ExplainedFailure[]): Recurrence[] {
  const all = explained.flatMap(({ explanation }) => explanation.findings);
  return recurrencesOf(explained).map((recurrence) => {
    const { kind, gist, text } = recurrence;
    const [quoted] = all.find((finding) => finding.gist === gist)?.text.match(/`[^`]+`/) ?? [];
    return quoted && ABOUT_A_LINE.includes(kind)
      ? { ...recurrence, text: `${text.slice(0, -1)}: ${quoted}.` }
      : recurrence;
  });
}

/** The spec that ran just before it, if that was the same in every failure that tells, and they are several. */
export function steadyPredecessor(explained: ExplainedFailure[]): { name: string; failures: number } | null {
  const names = explained.flatMap(({ explanation }) => explanation.predecessor ?? []);
  const [name] = names;
  return name && names.length > 1 && names.every((other) => other === name) ? { name, failures: names.length } : null;
}

/** The failures that say something new, each with only the findings that none before it has. The first always stays. */
export function withoutRepeats<Failure, Found extends Pick<Finding, 'kind' | 'gist'>>(
  failures: Failure[],
  findingsOf: (failure: Failure) => Found[],
): { failure: Failure; findings: Found[] }[] {
  const said = new Set<string>();
  return failures.flatMap((failure, index) => {
    const findings = findingsOf(failure).filter(
      ({ kind, gist }) => !said.has(gist) && (kind !== 'excerpt' || index === 0),
    );
    for (const { gist } of findings) said.add(gist);
    return index === 0 || findings.length > 0 ? [{ failure, findings }] : [];
  });
}

/** Whether an issue may quote the finding: merged code, or the runs of two authors, show it. */
export function isQuotable({ kind, gist }: Pick<Finding, 'kind' | 'gist'>, shown: Outline['shown']): boolean {
  return (
    kind !== 'excerpt' && isCorroborated(shown.filter(({ findings }) => findings.some((each) => each.gist === gist)))
  );
}

/** What an issue would tell of. Only a new topic is worth an edit. */
export function topicsOf({ shown, hasOwners }: Outline): string[] {
  const hasTimeline = shown.some(({ pulls, hasLines }) => hasLines && pulls.length === 0);
  const quotable = shown.flatMap(({ findings }) => findings).filter((finding) => isQuotable(finding, shown));
  const kinds = FINDING_KINDS.filter((kind) => quotable.some((finding) => finding.kind === kind));
  return [...kinds, ...(hasTimeline ? ['timeline'] : []), ...(hasOwners ? ['owners'] : [])];
}

export function outlineOf({ failures, background }: FlakeExplanation): Outline {
  const shown = failures.map(({ run: { pulls }, explanation: { findings, timeline } }) => ({
    pulls,
    findings,
    hasLines: timeline.some(({ mark }) => mark === null),
  }));
  return { shown, hasOwners: Boolean(background?.owners) };
}

import { bullets, clauses, clock, listOf, minute, words } from '../../model/phrases.js';
import type { FailureDetails } from '../../model/results.js';
import { linksOf, sourceOf } from '../../model/source.js';
import { issueReference, pullLink, runLink } from './citations.js';
import { describeBackground } from './findings.js';
import { code, isInert, link } from './inert.js';
import type { TextOptions } from './options.js';
import type { Story } from './story.js';
import { MAX_NAME_LENGTH } from './subject.js';
import { describeUpstream } from './upstream.js';

/** When more specs than this always run beside it, the suite's order put them there, and none stands out. */
const MAX_COMPANIONS = 2;
const MIN_COMPANION_SHARE = 0.75;
const MAX_EARLIER_ISSUES = 10;

/** The specs that ran at the same time in most failures: `together` of the `known` ones that show timing. */
export function companionsOf(story: Story): { names: string[]; together: number; known: number } | null {
  if (story.subject !== 'spec' || story.breakage) return null;
  const timed = story.samples.filter(
    ({ name, details }) =>
      name === story.sample.name && details && (details.startedAt || details.concurrent.length > 0),
  );
  const times = new Map<string, number>();
  for (const { details } of timed) {
    for (const name of new Set(details?.concurrent)) times.set(name, (times.get(name) ?? 0) + 1);
  }
  const together = Math.max(0, ...times.values());
  const names = [...times].flatMap(([name, seen]) => (seen === together ? name : [])).sort();
  if (together < 2 || together < timed.length * MIN_COMPANION_SHARE || names.length > MAX_COMPANIONS) return null;
  return { names, together, known: timed.length };
}

function describeCompanions(story: Story): string | null {
  const companions = companionsOf(story);
  if (!companions) return null;
  const { names, together, known } = companions;
  const all = known === 2 ? 'both' : `all ${known}`;
  const quoted = names.map((name) => code(name, MAX_NAME_LENGTH));
  const share = together === known ? all : `${together} of ${known}`;
  return `Running at the same time in ${share} failures: ${listOf(quoted, MAX_COMPANIONS)}. A hint, not a proven cause.`;
}

function timeSpan({ startedAt, failedAt }: FailureDetails): string | null {
  if (failedAt === null) return null;
  if (startedAt === null) return `up to ${clock(failedAt)} UTC`;
  return `${clock(startedAt) === clock(failedAt) ? 'around ' : `${clock(startedAt)}–`}${clock(failedAt)} UTC`;
}

function whereToLook({ sample }: Story, options: TextOptions): string {
  const { run } = sample;
  const details = options.quoteLogs ? sample.details : null;
  const files = words(
    `the ${link('artifacts', linksOf(options.sources, run).artifacts)} and the ${link('build log', linksOf(options.sources, run).log)}`,
    `of ${runLink(run, options, `the run of ${minute(run.startedAt)}`)}`,
  );
  const span = details && timeSpan(details);
  if (details?.namespace) return `Search ${files} for ${clauses(code(details.namespace), span)}.`;
  return `Start from ${files}.${span ? ` The test ran ${span}.` : ''}`;
}

/** Whoever uses Prow knows its comments. */
function describeRerun({ sample: { run }, breakage }: Story, { sources }: TextOptions): string | null {
  const { kind, text } = sourceOf(sources, run).rerun(run, null);
  if (breakage || kind === 'comment' || !isInert(text)) return null;
  return `To get past it, press “Re-run failed jobs” on a run’s page, which tests the same commit. For that run: ${code(text)}.`;
}

function describeRetries({ judgement }: Story): string | null {
  const hidden = judgement.occurrences.filter(({ status }) => status === 'flaked').length;
  if (hidden === 0) return null;
  const share = hidden === judgement.occurrences.length ? 'these failures' : 'some of these failures';
  return `A retry hid ${share}, so look for the failed attempt even where the run is green.`;
}

function adviseOnUnsupported({ breakage, subject }: Story): string | null {
  if (!breakage?.unsupported || subject !== 'spec') return null;
  return 'If it cannot work there, skip its own `It` on that platform alone. A label on its `Describe` would also skip the specs that pass.';
}

function describeEarlierIssues({ subject }: Story, options: TextOptions): string | null {
  const { earlierIssues, supersedes } = options;
  if (!earlierIssues || subject === 'job' || subject === 'shared') return null;
  const others = earlierIssues
    .filter((issue) => issueReference(issue, options) !== `#${supersedes}`)
    .map(({ fixedBy, ...issue }) =>
      words(issueReference(issue, options), fixedBy && `(fixed by ${pullLink(fixedBy.number, fixedBy.repo)})`),
    );
  if (others.length === 0) return null;
  return `Earlier issues for this ${subject === 'spec' ? 'spec' : 'test'}: ${listOf(others, MAX_EARLIER_ISSUES)}.`;
}

/** Where to start, and what else is known. */
export function describeNotes(story: Story, options: TextOptions): string {
  const { supersedes } = options;
  return bullets([
    supersedes !== undefined && `It came back after #${supersedes} was closed, so this issue takes its place.`,
    story.upstream && describeUpstream(story.upstream, options),
    whereToLook(story, options),
    describeRerun(story, options),
    describeCompanions(story),
    describeRetries(story),
    adviseOnUnsupported(story),
    ...describeBackground(story, options),
    describeEarlierIssues(story, options),
  ]);
}

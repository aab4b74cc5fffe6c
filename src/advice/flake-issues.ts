import type { IssuesConfig } from '../config/config.js';
import type { NamingText } from '../issues/adoption/names.js';
import { nameFinder, namingText } from '../issues/adoption/names.js';
import { parseIssue } from '../issues/adoption/reading.js';
import type { MirroredIssue } from '../model/issue.js';

export type NamedTest = { id: number; name: string };

/** An issue about a failing test, and the known tests that it names. */
export type TestIssue = { issue: MirroredIssue; tests: NamedTest[] };

const FLAKE_LABEL = /flak|failing-test/i;
const FLAKE_TITLE = /\b(?:de)?flak(?:e[sd]?|y|ey|ing|iness)\b|\bfailing test\b/i;
const UMBRELLA_LABEL = /(?:^|[/: ])(?:umbrella|epic|meta|tracking(?:[ -]issue)?)$/i;
const UMBRELLA_TITLE =
  /\u2602|\bumbrella\b|\b(?:tracking|meta)[ -](?:issue|bug|ticket)\b|^\W*(?:tracking|tracker|meta|epic)\s*[\]:)]/i;
/** A line that is little more than a link to an issue. */
const LISTED_ISSUE = /^\s*[-*] (?:\[[ x]\] )?(?:[\w./-]*#\d+|https:\S+\/issues\/\d+)/gim;
const MIN_LISTED_ISSUES = 3;
const FEATURE_LABEL = /(?:^|[/: ])(?:feature(?:[ -]request)?|enhancement)$/i;
const FEATURE_TITLE = /^\[feature(?: request)?\]|^feat(?:ure(?: request)?)?: /i;
/** The first heading of Kubernetes' template, and of GitHub's. */
const FEATURE_TEMPLATE = /^\W*(?:What would you like to be added|Is your feature request related)/im;

/**
 * Whether it collects other issues, or asks for a feature. No run can show either to be done. One that reports a known
 * test's failure is neither, whatever its labels and links, and a spec may have any word in its name.
 */
function isAboutNoOneFailure(issue: MirroredIssue, isNamed: (text: NamingText) => boolean): boolean {
  const { title, body, labels } = issue;
  if (isNamed(namingText(title, ''))) return FEATURE_TEMPLATE.test(body);
  if (UMBRELLA_TITLE.test(title) || labels.some((label) => UMBRELLA_LABEL.test(label))) return true;
  const isFeature =
    FEATURE_TITLE.test(title) || FEATURE_TEMPLATE.test(body) || labels.some((label) => FEATURE_LABEL.test(label));
  const isList = (body.match(LISTED_ISSUE)?.length ?? 0) >= MIN_LISTED_ISSUES;
  const { pastes, runs } = parseIssue(issue);
  return (isFeature || isList) && runs.every((run) => /^(?:issues|pull)\//.test(run)) && pastes().length === 0;
}

/**
 * Of a tracker's issues, those about a failing test. A label alone would miss some: people also file a flake as a
 * plain bug, under the spec's name. `linked` are the numbers of those that a flake has already.
 */
export function flakeIssuesAmong(
  issues: MirroredIssue[],
  tests: NamedTest[],
  linked: ReadonlySet<number>,
  { labels, broken_labels }: Pick<IssuesConfig, 'labels' | 'broken_labels'>,
): TestIssue[] {
  const finders = issues.length > 0 ? tests.map((test) => ({ test, isNamed: nameFinder(test.name) })) : [];
  // `kind/bug` may be among the labels that we set, and by itself says nothing.
  const isLabelled = (issue: MirroredIssue): boolean =>
    issue.labels.some((label) => FLAKE_LABEL.test(label)) ||
    [labels, broken_labels].some((ours) => ours.length > 0 && ours.every((label) => issue.labels.includes(label)));
  return issues.flatMap((issue) => {
    const isDeclared = linked.has(issue.number) || isLabelled(issue) || FLAKE_TITLE.test(issue.title);
    const { naming, reportsFailure } = parseIssue(issue);
    if (!isDeclared && !reportsFailure) return [];
    const named = finders.filter(({ isNamed }) => isNamed(naming));
    if (!isDeclared && named.length === 0) return [];
    const isAside =
      !linked.has(issue.number) && isAboutNoOneFailure(issue, (text) => named.some(({ isNamed }) => isNamed(text)));
    return isAside ? [] : { issue, tests: named.map(({ test }) => test) };
  });
}

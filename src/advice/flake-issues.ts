import type { IssuesConfig } from '../config/config.js';
import { nameFinder } from '../issues/adoption/names.js';
import { parseIssue } from '../issues/adoption/reading.js';
import type { MirroredIssue } from '../model/issue.js';

export type NamedTest = { id: number; name: string };

/** An issue about a failing test, and the known tests that it names. */
export type TestIssue = { issue: MirroredIssue; tests: NamedTest[] };

const FLAKE_LABEL = /flak|failing-test/i;
const FLAKE_TITLE = /\b(?:de)?flak(?:e[sd]?|y|ey|ing|iness)\b|\bfailing test\b/i;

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
    const named = finders.filter(({ isNamed }) => isNamed(naming)).map(({ test }) => test);
    return isDeclared || named.length > 0 ? { issue, tests: named } : [];
  });
}

import { citePull } from '../issues/text/citations.js';
import type { IssueLink } from '../model/issue.js';
import { day, words } from '../model/phrases.js';
import type { FlakeQuarantine } from '../model/quarantine.js';
import type { Text } from './document.js';
import { joined, quote, text } from './document.js';

/** Anyone can open a PR that claims a fix. */
const PULLS_NAMED = 3;

/** Who is at work on a flake's open issue, and in which PR. It mentions nobody. */
export function workOn({ repo, issue }: { repo: string; issue: IssueLink | null }): Text {
  if (issue?.state !== 'open') return null;
  const pulls = issue.openFixes.slice(0, PULLS_NAMED).map((number) => citePull(repo, number));
  return joined('; ', [
    issue.assignees.length > 0 && text`assigned to ${joined(', ', issue.assignees.map(quote))}`,
    pulls.length > 0 && text`fix open in ${joined(', ', pulls)}`,
  ]);
}

export const describeApproval = ({ by, since }: Pick<FlakeQuarantine, 'by' | 'since'>): string =>
  words(by === 'label' ? 'by its label' : 'by a rule', since !== null && `since ${day(since)}`);

import { dashboardLink, issueReference } from '../issues/text/citations.js';
import { code } from '../issues/text/inert.js';
import type { TextOptions } from '../issues/text/options.js';
import type { IssueLink } from '../model/issue.js';
import type { Verdict } from '../model/judgement.js';
import { words } from '../model/phrases.js';

/** A flake, as an answer names it. */
export type FlakeNote = { id: string; title: string; verdict: Verdict; issue: IssueLink | null };

export function reportedIn(issue: IssueLink | null, options: TextOptions): string {
  if (!issue) return 'no issue';
  return words(`reported in ${issueReference(issue, options)}`, issue.state === 'closed' && '(closed)');
}

/** One line of Markdown: the title, `facts`, and where to read on. */
export function flakeLine({ id, title, issue }: FlakeNote, facts: string, options: TextOptions): string {
  const details = dashboardLink('Details', `/flakes/${id}`, options) ?? `Flake ${id}.`;
  return `${code(title)}: ${facts}; ${reportedIn(issue, options)}. ${details}`;
}

import { trackerOf } from '../config/config.js';
import { issueReference } from '../issues/text/citations.js';
import { code } from '../issues/text/inert.js';
import type { TextOptions } from '../issues/text/options.js';
import { bullets, count, listOf, minute, paragraphs, words } from '../model/phrases.js';
import { AUDIT_STATUSES, type Audit, type AuditedIssue, type AuditStatus } from './audit.js';
import { flakeLine } from './flake-note.js';

export const AUDIT_HEADINGS: Record<AuditStatus, string> = {
  failing: 'Still failing',
  quiet: 'Quiet: consider closing',
  skipped: 'Skipped, so no run can tell',
  unseen: 'Unseen',
};

const UNREPORTED_SHOWN = 50;

export function summariseAudit({ issues, unreported }: Audit): string {
  const tallies = AUDIT_STATUSES.map((status) => [issues.filter((each) => each.status === status).length, status]);
  const split = tallies.filter(([amount]) => amount !== 0).map((each) => each.join(' '));
  const open = `${count(issues.length, 'open flake issue')}${split.length > 0 ? `: ${split.join(', ')}` : ''}.`;
  return `${open} ${count(unreported.length, 'flake deserves an issue and has', 'flakes deserve an issue and have')} none.`;
}

export function renderAudit(audit: Audit, options: TextOptions): string {
  const { repo, syncedAt, notes, issues, duplicates, unreported } = audit;
  const reference = (number: number): string => issueReference({ repo: trackerOf(options.repo), number }, options);
  const section = (title: string, items: (string | false)[]): string | false =>
    items.some(Boolean) && paragraphs(`### ${title}`, bullets(items));
  const describe = ({ number, title, tests, assignees, reason }: AuditedIssue): string => {
    const name = title ?? tests[0];
    const assigned = assignees.map((login) => code(login));
    return words(
      `${words(reference(number), name && code(name))}:`,
      reason,
      assigned.length > 0 && `Assigned to ${listOf(assigned, 3)}.`,
    );
  };
  return paragraphs(
    `## The flake issues of ${repo}, as of ${minute(syncedAt)} UTC`,
    summariseAudit(audit),
    ...notes,
    ...AUDIT_STATUSES.map((status) =>
      section(AUDIT_HEADINGS[status], issues.filter((each) => each.status === status).map(describe)),
    ),
    section(
      'Likely duplicates',
      duplicates.map(({ numbers, reason }) => `${listOf(numbers.map(reference), 10)}: ${reason}`),
    ),
    section('Unreported', [
      ...unreported
        .slice(0, UNREPORTED_SHOWN)
        .map((flake) => flakeLine(flake, flake.issue ? `${flake.verdict} again` : flake.verdict, options)),
      unreported.length > UNREPORTED_SHOWN && `and ${unreported.length - UNREPORTED_SHOWN} more`,
    ]),
  );
}

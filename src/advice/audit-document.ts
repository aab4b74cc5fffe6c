import type { IssueCitation } from '../model/issue.js';
import { count, minute } from '../model/phrases.js';
import type { Audit, AuditStatus } from './audit.js';
import { AUDIT_STATUSES } from './audit.js';
import type { AdviceDocument, Block, Text } from './document.js';
import { flakeLink, historyLink, joined, listing, quote, reportedIn, text, verdictBadge } from './document.js';

const HEADINGS: Record<AuditStatus, string> = {
  failing: 'Still failing',
  unknown: 'Cannot tell',
  quiet: 'Quiet: consider closing',
  skipped: 'Skipped, so no run can tell',
  unseen: 'Unseen',
};

const UNREPORTED_SHOWN = 50;

function summarise({ issues, unreported }: Audit): string {
  const split = AUDIT_STATUSES.flatMap((status) => {
    const { length } = issues.filter((each) => each.status === status);
    return length > 0 ? `${length} ${status === 'unknown' ? 'that cannot be told' : status}` : [];
  });
  const open = `${count(issues.length, 'open flake issue')}${split.length > 0 ? `: ${split.join(', ')}` : ''}.`;
  return `${open} ${count(unreported.length, 'flake deserves an issue and has', 'flakes deserve an issue and have')} none.`;
}

/** Its number and its title, and none of the rest that `issue` may hold. */
export function citation({ repo, number, url, title }: IssueCitation, otherName?: string): Text {
  const name = title ?? otherName;
  return joined(' ', [{ issue: { repo, number, url, title, assignees: [] } }, name && quote(name)]);
}

export function auditDocument(audit: Audit): AdviceDocument {
  const { repo, syncedAt, answer, notes, issues, duplicates, unreported } = audit;
  const ofStatus = (status: AuditStatus): Block =>
    listing(
      { id: status, title: HEADINGS[status] },
      issues.filter((each) => each.status === status),
      {
        Issue: (issue) => citation(issue, issue.tests[0]),
        'What the runs show': ({ why, flakeIds: [flake] }) => [why, flake && text` ${historyLink(flake)}.`],
        Assigned: ({ assignees }) => assignees.length > 0 && text`Assigned to ${joined(', ', assignees.map(quote))}.`,
      },
    );
  const cite = (number: number): Text =>
    issues.flatMap((issue) => (issue.number === number ? citation({ ...issue, title: null }) : []));
  return {
    title: `The flake issues of ${repo}, as of ${minute(syncedAt)} UTC`,
    summary: summarise(audit),
    tone: answer === 'unknown' ? 'warn' : 'plain',
    blocks: [
      ...notes.map((paragraph) => ({ paragraph })),
      ...AUDIT_STATUSES.map(ofStatus),
      listing({ id: 'duplicates', title: 'Likely duplicates' }, duplicates, {
        Issues: ({ numbers }) => joined(', ', numbers.map(cite)),
        Why: ({ reason }) => reason,
      }),
      listing(
        { id: 'unreported', title: 'Unreported', total: unreported.length },
        unreported.slice(0, UNREPORTED_SHOWN),
        {
          Flake: flakeLink,
          Verdict: (flake) => [verdictBadge(flake), flake.issue && ' again'],
          Issue: reportedIn,
        },
      ),
    ],
  };
}

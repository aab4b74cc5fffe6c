import { hasGoneQuiet } from '../judge/progress.js';
import type { IssueLink } from '../model/issue.js';
import type { BriefJudgement } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import type { FixOutcome } from './fix.js';

/** In the order in which a flake goes through them. */
export const STAGES = ['new', 'assigned', 'fix-open', 'awaiting-proof', 'done'] as const;
export type Stage = (typeof STAGES)[number];

export const STAGE_NAMES: Record<Stage, string> = {
  new: 'New',
  assigned: 'Assigned',
  'fix-open': 'Fix open',
  'awaiting-proof': 'Waiting for proof',
  done: 'Done',
};

/** `issue` speaks for the flake, and may be its lead's. */
export type StageFacts = Pick<BriefJudgement, 'verdict' | 'progress' | 'unwatchedSince'> & {
  issue: IssueLink | null;
  fix: Pick<FixOutcome, 'state'> | null;
};

/** Decides how far the work on a flake has come. Who is assigned, and which PR is open, stand in its `issue`. */
export function stageOf(flake: StageFacts, now: Instant): Stage {
  const { verdict, issue, fix } = flake;
  if (fix?.state === 'held') return 'done';
  if (verdict === 'resolved') return hasGoneQuiet(flake, now) === 'yes' ? 'done' : 'awaiting-proof';
  if (issue?.state === 'open' && issue.openFixes.length > 0) return 'fix-open';
  if (issue?.fix && issue.recurredAt === null && issue.state === 'closed') return 'awaiting-proof';
  return issue?.state === 'open' && issue.assignees.length > 0 ? 'assigned' : 'new';
}

import type { IssuesConfig } from '../config/config.js';
import { whyNotFiled } from '../issues/eligibility.js';
import { describeLead, isFailing } from '../issues/lifecycle.js';
import type { Judgement } from '../model/judgement.js';
import type { Instant } from '../model/time.js';

/**
 * How strong the case is for an issue about a flake that has none.
 * - `deserved`: we would file it. `held`: we would, but a cap or a fault is in the way.
 * - `premature`: it is proven, but falls short of the repo's bar. `unproven`: nothing shows a flake.
 * - `covered`: another issue speaks for it. `over`: it has stopped.
 */
export const FILING_STATES = ['deserved', 'held', 'premature', 'unproven', 'covered', 'over'] as const;
export type FilingCase = { state: (typeof FILING_STATES)[number]; why: string };

type Circumstances = {
  config: IssuesConfig;
  now: Instant;
  /** The flake that it fails together with, and the number of that one's issue. */
  lead: { id: string; issue: number | null } | null;
  /** What the last sync said of it. */
  note: string | null;
};

export function filingCase(judgement: Judgement, { config, now, lead, note }: Circumstances): FilingCase {
  const why = whyNotFiled(judgement, config, now);
  if (why !== null) {
    if (judgement.externalIssue) return { state: 'covered', why };
    if (isFailing(judgement.verdict)) return { state: 'premature', why };
    return { state: judgement.verdict === 'resolved' ? 'over' : 'unproven', why };
  }
  if (lead) return { state: 'covered', why: describeLead(lead) };
  if (config.mode === 'draft')
    return { state: 'deserved', why: 'It deserves an issue, but its repository is in draft mode.' };
  if (note) return { state: 'held', why: note };
  return { state: 'deserved', why: 'It deserves an issue, and waits for the next sync with GitHub.' };
}

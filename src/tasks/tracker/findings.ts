import { type Instant, SECOND } from '../../model/time.js';
import { followersShown } from '../../store/explanations/read.js';
import { awaitsExplaining } from '../explain/index.js';
import { putFiling } from './records.js';
import type { FlakeState, WritingSession } from './session.js';

export const WAIT_FOR_FINDINGS = 10 * SECOND;

/**
 * A notification holds only an issue's first text, so new issues wait while their logs are read. They wait together,
 * to be opened worst first, and no longer than the first of them may. Returns until when, or null to open them now.
 */
export async function waitForFindings(session: WritingSession, unopened: FlakeState[]): Promise<Instant | null> {
  const { context, repo } = session;
  const now = context.now();
  const since = Math.min(now, ...unopened.map(({ filing }) => filing.waitingSince ?? now));
  const ids = unopened.flatMap(({ id, followers }) => [id, ...followersShown(followers)]);
  if (now - since >= WAIT_FOR_FINDINGS || !(await awaitsExplaining(context, repo, ids))) return null;
  for (const flake of unopened) await putFiling(session, flake, { waitingSince: since });
  return since + WAIT_FOR_FINDINGS;
}

import { infrastructureCause } from '../group/infrastructure.js';
import { rejectedFetchCause } from '../group/rejected-fetch.js';
import type { Explanation } from '../model/explanation.js';
import type { Breakage, Judgement } from '../model/judgement.js';
import { type CommitRange, isCommit } from '../model/links.js';

/** Webhooks and containers that restart are mostly the project's own. */
const OWN_COMPONENT = /^(?:webhook|restarted) /;

/** A commit may well have asked for something that does not exist. */
function isOfInfrastructure(text: string): boolean {
  const cause = infrastructureCause(text);
  return cause !== null && !OWN_COMPONENT.test(cause) && rejectedFetchCause(text) === null;
}

/** Whether its message, or the first finding of most of its runs, puts the fault where no search of the commits finds it. */
export function leadsWithInfrastructure(
  { isInfrastructure }: Pick<Judgement, 'isInfrastructure'>,
  message: string,
  explanations: readonly Pick<Explanation, 'findings'>[],
): boolean {
  const firstFindings = explanations.flatMap(({ findings }) => findings.slice(0, 1));
  const troubled = firstFindings.filter(({ text }) => isOfInfrastructure(text));
  return isInfrastructure === true || isOfInfrastructure(message) || 2 * troubled.length > firstFindings.length;
}

/** Whether a flake has a start at which a commit could be looked for. */
export const hasKnownStart = ({ onset, breakages }: Pick<Judgement, 'onset' | 'breakages'>): boolean =>
  onset !== undefined || breakages.some(({ lastGood }) => lastGood !== null);

/** The commits among which to look for the cause of this breakage, or else of the flake's onset. Null if there are none to suspect. */
export function suspectCommits(
  { onset, pointsToInfrastructure }: Pick<Judgement, 'onset' | 'pointsToInfrastructure'>,
  breakage?: Pick<Breakage, 'lastGood' | 'firstBad'>,
): CommitRange | null {
  const from = (breakage ? breakage.lastGood?.base : onset?.quietBase) ?? null;
  const to = (breakage ? breakage.firstBad : onset?.firstFailure)?.base ?? null;
  return !pointsToInfrastructure && isCommit(from) && isCommit(to) && from !== to ? { from, to } : null;
}

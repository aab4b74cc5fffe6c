import { infrastructureCause } from '../../group/infrastructure.js';
import { rejectedFetchCause } from '../../group/rejected-fetch.js';
import type { Story } from './story.js';

/** Webhooks and containers that restart are mostly the project's own. */
const OWN_COMPONENT = /^(?:webhook|restarted) /;

/** A commit may well have asked for something that does not exist. */
function isOfInfrastructure(text: string): boolean {
  const cause = infrastructureCause(text);
  return cause !== null && !OWN_COMPONENT.test(cause) && rejectedFetchCause(text) === null;
}

/** Whether its message, or the first finding of most of its runs, puts the fault where no search of the commits finds it. */
export function leadsWithInfrastructure({ sample, explanation, judgement }: Story): boolean {
  const firstFindings = (explanation?.failures ?? []).flatMap((failure) => failure.explanation.findings.slice(0, 1));
  const troubled = firstFindings.filter(({ text }) => isOfInfrastructure(text));
  return (
    judgement.isInfrastructure === true ||
    isOfInfrastructure(sample.message) ||
    2 * troubled.length > firstFindings.length
  );
}

import { GitHubError } from '../../github/errors.js';
import { createIssue } from '../../github/issues.js';
import { REQUEST_TIMEOUT } from '../../github/transport.js';
import { labelsFor, type Opening } from '../../issues/actions.js';
import { labelCommands } from '../../issues/text/index.js';
import type { RemoteIssue, Written } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import { loadIntents, type OpenIntent, saveFiling } from '../../store/tracker/ties.js';
import type { Dossier } from './ledger.js';
import { probeUnlisted } from './listing.js';
import { recordOpened } from './observe.js';
import type { OnlinePass, WritingPass } from './pass.js';
import { reportOf, wordNewIssue } from './wording.js';

/** By then, a request that was sent has either created its issue or never will. */
const INTENT_LIFETIME = 2 * REQUEST_TIMEOUT;

export const intentEndsAt = ({ intent }: OpenIntent): Instant => intent.at + INTENT_LIFETIME;

/** Looks for the issues that earlier passes may have created, and returns the intents that are still in doubt. */
export async function settleIntents(pass: OnlinePass, listedAt: Instant): Promise<OpenIntent[]> {
  const { db } = pass.context;
  const { scope } = pass.ledger;
  const intents = await loadIntents(db, scope);
  if (intents.length === 0) return [];
  const afterNumber = Math.min(...intents.map(({ intent }) => intent.afterNumber));
  // A discussion may have taken the next number, and reads as a miss.
  await probeUnlisted(pass, { afterNumber, misses: 3 });

  const inDoubt: OpenIntent[] = [];
  for (const open of await loadIntents(db, scope)) {
    if (listedAt < intentEndsAt(open)) inDoubt.push(open);
    else await saveFiling(db, scope.tracker, open.flakeId, { intent: null });
  }
  return inDoubt;
}

async function create(pass: WritingPass, dossier: Dossier, written: Written, labels: string[]): Promise<RemoteIssue> {
  const { context, ledger, github } = pass;
  const commitIntent = () =>
    ledger.putFiling(dossier, { intent: { at: context.now(), afterNumber: ledger.listing.highestNumber, written } });
  try {
    return await pass.write(
      () => createIssue(github, { title: written.title, body: written.body, labels }),
      commitIntent,
    );
  } catch (error) {
    if (error instanceof GitHubError && error.trouble !== 'unavailable')
      await ledger.putFiling(dossier, { intent: null });
    throw error;
  }
}

/** Commits an intent, creates the issue with its marker, and records the number. */
export async function applyOpening(pass: WritingPass, dossier: Dossier, opening: Opening): Promise<void> {
  const { context, ledger, repo } = pass;
  const written = await wordNewIssue(pass, await reportOf(pass, dossier), opening);
  const labels = labelsFor(dossier.judgement.verdict, repo.issues);
  const remote = await create(pass, dossier, written, labels);
  const tie = await recordOpened(pass, remote, { flakeId: dossier.id, written });
  context.log.info('issue opened', { repo: ledger.scope.tracker, number: remote.number, flake: dossier.id });

  if (remote.labels.length > 0 || written.context.labelCommands || labelCommands(labels) === '') return;
  // GitHub dropped the labels without a word. Prow ignores edits, so it takes a comment to ask for them.
  await ledger.putTie(dossier, {
    ...tie,
    owed: { kind: 'labels', state: 'open', key: 'labels', body: labelCommands(labels) },
  });
}

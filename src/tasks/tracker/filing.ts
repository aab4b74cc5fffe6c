import type { Opening } from '../../issues/actions.js';
import { whyNotFiled } from '../../issues/eligibility.js';
import type { Judgement } from '../../model/judgement.js';
import { DAY } from '../../model/time.js';
import { countOpened, loadIntents, loadTrackedFlakes } from '../../store/tracker/ties.js';
import type { Dossier } from './ledger.js';
import type { Pass } from './pass.js';

export type Candidate = { dossier: Dossier; judgement: Judgement; opening: Opening };

/** What the caps count: an issue that may have been created is taken to exist. */
export async function capUsage({ context, ledger }: Pass): Promise<{ open: number; openedToday: number }> {
  const { open, since } = await countOpened(context.db, ledger.scope, context.now() - DAY);
  const inDoubt = (await loadIntents(context.db, ledger.scope)).length;
  return { open: open + inDoubt, openedToday: since + inDoubt };
}

export async function noteIncompleteListing({ context, ledger, repo }: Pass): Promise<void> {
  const note = `It waits until all the issues of ${ledger.scope.tracker} have been listed.`;
  for (const dossier of await ledger.dossiers(await loadTrackedFlakes(context.db, ledger.scope))) {
    const isWaiting = dossier.ties.length === 0 && whyNotFiled(dossier.judgement, repo.issues, context.now()) === null;
    if (isWaiting) await ledger.putFiling(dossier, { note });
  }
}

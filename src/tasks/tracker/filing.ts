import type { Opening } from '../../issues/actions.js';
import type { Judgement } from '../../model/judgement.js';
import { DAY } from '../../model/time.js';
import { countOpened, loadIntents } from '../../store/issues-ties.js';
import type { Dossier } from './ledger.js';
import type { Pass } from './pass.js';

export type Candidate = { dossier: Dossier; judgement: Judgement; opening: Opening };

/** What the caps count: an issue that may have been created is taken to exist. */
export async function capUsage({ context, ledger }: Pass): Promise<{ open: number; openedToday: number }> {
  const { open, since } = await countOpened(context.db, ledger.scope, context.now() - DAY);
  const inDoubt = (await loadIntents(context.db, ledger.scope)).length;
  return { open: open + inDoubt, openedToday: since + inDoubt };
}

import type { Situation, Tied } from '../../issues/actions.js';
import { governing, isFailing, whySilenced } from '../../issues/lifecycle.js';
import { placeholder } from '../../issues/mirror.js';
import { newTie, nextRetying, type Retying } from '../../issues/ties.js';
import type { MirroredIssue, Tie } from '../../model/issue.js';
import { DAY, type Instant, MINUTE } from '../../model/time.js';
import { mergeAsDuplicate, undoDuplicate } from '../../store/flakes/merges.js';
import { withRepoLock } from '../../store/repos.js';
import { otherFlakeOf, saveTie } from '../../store/tracker/ties.js';
import type { Dossier } from './ledger.js';
import { lookUpClosing, lookUpConversation, lookUpStandings } from './lookups.js';
import { matchPeoplesIssues } from './matching.js';
import { reread } from './observe.js';
import { endsPass, isOnline, type OnlinePass, type Pass } from './pass.js';

/** Far more than any chain of duplicates needs. */
const MAX_STEPS = 50;

/** The flake was merged or split, or would be if the pass were not dry, so its verdict no longer holds. */
export type Regrouping = { action: 'merge' | 'unmerge'; issue: number; reason: string };

export type Survey = {
  regrouping: Regrouping | null;
  /** The first look-up that failed. What it should have told is unknown. */
  failure?: unknown;
};

/** Flakes that merged may each have a tie to the same issue. The one that holds the most speaks for all. */
function distinctTies(ties: Tie[]): Tie[] {
  const weight = ({ origin, mergedFlake, written }: Tie): number =>
    [origin === 'opened', mergedFlake, origin !== 'duplicate', written].reduce(
      (sum, has) => 2 * sum + (has ? 1 : 0),
      0,
    );
  const lightestFirst = ties.toSorted((a, b) => weight(a) - weight(b) || b.flakeId.localeCompare(a.flakeId));
  return [...new Map(lightestFirst.map((tie) => [tie.number, tie])).values()];
}

export function situationOf({ ledger, repo }: Pass, dossier: Dossier, now: Instant): Situation {
  const tied = distinctTies(dossier.ties).map(
    (tie): Tied => ({ tie, issue: ledger.issues.get(tie.number) ?? placeholder(tie.number, null, now) }),
  );
  return { judgement: dossier.judgement, ruleIssue: dossier.ruleIssue, tied, config: repo.issues, now };
}

/** No listing tells of a deletion or a transfer, or of what became of an issue since. */
function isDueForReading({ tie, issue }: Tied, now: Instant): boolean {
  if (issue.gone === 'deleted' || tie.retired) return false;
  // The change that an owed comment goes with may have been made.
  if (tie.owed && tie.owed.state !== issue.state) return true;
  return now - issue.readAt > (issue.gone || issue.movedTo ? 10 * MINUTE : DAY);
}

const lacksClosing = ({ state, gone, closing }: MirroredIssue): boolean =>
  state === 'closed' && !gone && (closing?.kind ?? 'unknown') === 'unknown';

async function lookUpIssue(pass: OnlinePass, tied: Tied): Promise<void> {
  if (lacksClosing(tied.issue)) return lookUpClosing(pass, tied.issue.number);
  if (!isDueForReading(tied, pass.context.now())) return;
  await reread(pass, tied.issue.number);
  const issue = pass.ledger.issues.get(tied.issue.number);
  if (issue && lacksClosing(issue)) await lookUpClosing(pass, issue.number);
}

/** What the decision about the governing issue may turn on. */
async function lookUpEvidence(pass: OnlinePass, dossier: Dossier, current: Tied): Promise<void> {
  const { tie, issue } = current;
  if (issue.gone) return;
  if (issue.closing?.kind === 'fixed' && issue.fix) return lookUpStandings(pass, dossier, current, issue.fix);
  const mayClose = dossier.judgement.verdict === 'resolved' && tie.origin === 'opened' && issue.state === 'open';
  if (mayClose && !issue.assigned && issue.spokenAt === null) await lookUpConversation(pass, issue);
}

async function retie(pass: Pass, dossier: Dossier, retying: Retying): Promise<Regrouping | null> {
  const { context, ledger } = pass;
  switch (retying.kind) {
    case 'untie':
      await ledger.dropTie(dossier, retying.tie);
      return null;
    case 'amend':
      await ledger.putTie(dossier, retying.tie);
      return null;
    case 'tie': {
      const { number, origin, duplicate } = retying;
      await ledger.load([number]);
      if (isOnline(pass) && !ledger.issues.has(number)) await reread(pass, number);
      if (isOnline(pass) && !ledger.issues.has(number)) {
        await ledger.putIssues([placeholder(number, 'hidden', context.now())]);
      }
      await ledger.putTie(dossier, { ...newTie(dossier.id, number, origin, context.now()), duplicate });
      return null;
    }
    case 'unmerge': {
      const { tie, flakeId } = retying;
      if (!ledger.dry) {
        await withRepoLock(context.db, ledger.scope.repoId, async (tx) => {
          await undoDuplicate(tx, flakeId);
          await saveTie(tx, ledger.scope.tracker, { ...tie, mergedFlake: null });
        });
      }
      return { action: 'unmerge', issue: tie.number, reason: `#${tie.number} is no longer a duplicate.` };
    }
  }
}

/** When the target of a duplicate has a flake of its own, the two are one. */
async function mergeIntoTarget({ context, ledger }: Pass, dossier: Dossier, tied: Tied[]): Promise<Regrouping | null> {
  for (const { tie } of tied) {
    const source = tied.find((other) => other.tie.number === tie.duplicate)?.tie;
    const target = source && (await otherFlakeOf(context.db, ledger.scope, tie.number, dossier.id));
    if (!target) continue;
    if (!ledger.dry) {
      await withRepoLock(context.db, ledger.scope.repoId, async (tx) => {
        await mergeAsDuplicate(tx, dossier.id, target);
        await saveTie(tx, ledger.scope.tracker, { ...source, mergedFlake: dossier.id });
      });
    }
    const reason = `#${source.number} was closed as a duplicate of #${tie.number}.`;
    return { action: 'merge', issue: tie.number, reason };
  }
  return null;
}

function isOpenToAdoption({ judgement, ruleIssue, tied }: Situation): boolean {
  const current = governing(tied);
  if (!isFailing(judgement.verdict) || ruleIssue !== null) return false;
  if (!current) return true;
  return !whySilenced(current) && (current.issue.gone !== null || current.issue.state === 'closed');
}

/** Learns all that deciding about a flake takes, and puts our own records of it in order. Writes nothing to GitHub. */
export async function survey(pass: Pass, dossier: Dossier, at: Instant): Promise<Survey> {
  const failures: unknown[] = [];
  const tolerate = (error: unknown): void => {
    if (endsPass(error)) throw error;
    failures.push(error);
  };
  const lookedUp = new Set<number>();

  for (let step = 0; step < MAX_STEPS; step++) {
    for (const tied of situationOf(pass, dossier, at).tied) {
      if (!isOnline(pass) || lookedUp.has(tied.issue.number)) continue;
      lookedUp.add(tied.issue.number);
      // An owed comment is dropped if its change was not made, and only GitHub can say that.
      await (tied.tie.owed ? lookUpIssue(pass, tied) : lookUpIssue(pass, tied).catch(tolerate));
    }
    const situation = situationOf(pass, dossier, at);
    const retying = nextRetying(situation);
    const regrouping = await (retying ? retie(pass, dossier, retying) : mergeIntoTarget(pass, dossier, situation.tied));
    if (regrouping) return { regrouping };
    if (retying || (isOpenToAdoption(situation) && (await matchPeoplesIssues(pass, dossier, at)))) continue;

    const current = governing(situation.tied);
    if (current && isOnline(pass)) await lookUpEvidence(pass, dossier, current).catch(tolerate);
    return { regrouping: null, failure: failures[0] };
  }
  throw new Error(`the issues of flake ${dossier.id} refer to each other without end`);
}

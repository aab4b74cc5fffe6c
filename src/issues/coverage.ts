import { compareText } from '../judge/execution.js';
import { isCounted } from '../judge/impact.js';
import { firstOfEach } from '../model/group-by.js';
import type { Fix } from '../model/issue.js';
import { hasReached, standingTo } from '../model/issue.js';
import type { AttributedRun, BriefJudgement } from '../model/judgement.js';
import { isBlameless, isFailing } from '../model/judgement.js';
import { count } from '../model/phrases.js';
import type { RunRef } from '../model/run.js';
import { QUIET_DAYS } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import { isCorroborated } from '../model/witness.js';
import type { LinkedIssue, Situation } from './actions.js';
import { whyNotFiled } from './eligibility.js';
import { givenUpAt, governing, hasEnded, latestFix, whySilenced } from './governing.js';
import { RECENTLY_CLOSED } from './mirror.js';
import { whyUnconfirmed } from './regrouping.js';
import type { SetMembership } from './sets.js';

/** What the runs have shown since a flake's issue was last closed. Every list is newest first. */
export type SinceClosing = {
  fix: Fix | null;
  /** The blameless failures on code with that fix or, with no fix, since the closing. */
  failuresSince: RunRef[];
  /** When it came back. */
  recurredAt: Instant | null;
  /** For each release branch that still fails and lacks the fix, its latest such run. */
  unported: RunRef[];
  /** A failure since the fix is neither its PR's own nor known to have lacked the fix, and yet proves no return. */
  isInDoubt: boolean;
};

/** Which issue speaks for a flake, whether the flake is back, and why it has or gets no other issue. */
export type Coverage = SinceClosing & {
  /** Its own, a rule's or a person's. A follower has its lead's instead. */
  issue: LinkedIssue | null;
  /** What the tracker lacks. A new issue is still subject to the caps. */
  wants: 'issue' | 'reopening' | null;
  why: string;
};

export type CoverageFacts = Pick<Situation, 'failures' | 'linked' | 'config' | 'now'> & {
  judgement: BriefJudgement;
  company: Pick<SetMembership, 'lead'>;
};

/** Whether deciding its coverage takes the flake's failures. */
export const needsFailures = (linked: LinkedIssue[]): boolean =>
  linked.some((each) => hasEnded(each) || each.issue.gone !== null);

function unportedAmong(fix: Fix, blameless: RunRef[]): RunRef[] {
  const compared = blameless.filter((run) => run.startedAt > fix.at && run.branch !== null && standingTo(fix, run));
  return firstOfEach(compared, ({ branch }) => branch)
    .filter((run) => standingTo(fix, run) === 'unported' && !hasReached(fix, run.branch))
    .sort((a, b) => compareText(a.branch ?? '', b.branch ?? ''));
}

/** A fix is undone by one failure on code that holds it, and a closing without one by `min_failures` later failures. */
function sinceClosing({ judgement, failures, linked, config }: CoverageFacts): SinceClosing & { isBack: boolean } {
  const [fix, closedAt] = [latestFix(linked), givenUpAt(linked)];
  const newestFirst = failures.toReversed();
  const blameless = newestFirst
    .filter((failure) => isBlameless(failure) && isCounted(judgement, failure.attribution))
    .map(({ run }) => run);
  const failuresSince = blameless.filter((run) =>
    fix ? standingTo(fix, run) === 'contains' : closedAt > 0 && run.startedAt > closedAt,
  );
  // One author's PRs can say anything. With `min_failures: 1` a repo chooses to trust them all the same.
  const isCredible = config.min_failures === 1 || isCorroborated(failuresSince);
  const shownAt = isCredible ? failuresSince.at(fix ? -1 : -config.min_failures)?.startedAt : undefined;
  // A reopening wipes the closing from the tracker, and old failures are pruned.
  const reopenedAt = Math.max(0, ...linked.filter(hasEnded).map(({ link }) => link.recurredAt ?? 0));
  const mayHaveFix = ({ run, attribution }: AttributedRun): boolean =>
    fix !== null &&
    attribution !== 'own' &&
    run.startedAt > fix.at &&
    (standingTo(fix, run) ?? 'contains') === 'contains';
  return {
    fix,
    failuresSince,
    isBack: shownAt !== undefined,
    recurredAt: shownAt ?? (reopenedAt > Math.max(fix?.at ?? 0, closedAt) ? reopenedAt : null),
    unported: fix && judgement.verdict !== 'resolved' ? unportedAmong(fix, blameless) : [],
    isInDoubt: shownAt === undefined && failures.some(mayHaveFix),
  };
}

type Wish = Pick<Coverage, 'wants' | 'why'>;

const nothing = (why: string): Wish => ({ wants: null, why });

function whyNotBack({ fix, failuresSince, isInDoubt }: SinceClosing, number: number, needed: number): string {
  if (failuresSince.length >= (fix ? 1 : needed))
    return `#${number} is closed, and only one author's PRs show it to be back.`;
  if (!fix)
    return `#${number} is closed. Proven failures since: ${failuresSince.length} of the ${needed} that would bring it back.`;
  if (isInDoubt)
    return `#${number} was fixed, and it is not known yet whether later failures are the flake, on code with the fix.`;
  return `#${number} was fixed, and no failure has come from code that contains the fix.`;
}

function afterClosing(
  facts: CoverageFacts,
  { link, issue }: LinkedIssue,
  since: ReturnType<typeof sinceClosing>,
): Wish {
  const { judgement, config, now } = facts;
  const { number, closing, locked, closedAt } = issue;
  if (!closing || closing.kind === 'unknown') return nothing(`It is not known yet why #${number} was closed.`);
  if (!since.isBack) return nothing(whyNotBack(since, number, config.min_failures));
  if (!isFailing(judgement.verdict)) return nothing(`#${number} is closed. ${judgement.summary}`);
  const recurs = since.fix
    ? `It failed on code that contains the fix for #${number}`
    : `It has ${count(since.failuresSince.length, 'proven failure')} since #${number} was closed`;
  const obstacle =
    (locked && 'that issue is locked') ||
    ((link.origin !== 'opened' || link.cannotReopen) && 'that issue is not ours to reopen') ||
    (now - (closedAt ?? now) > RECENTLY_CLOSED && `that issue has been closed for over ${QUIET_DAYS} days`);
  return obstacle ? { wants: 'issue', why: `${recurs}, and ${obstacle}.` } : { wants: 'reopening', why: `${recurs}.` };
}

/** Decides a flake's coverage. The sync acts on it, and every page and answer shows it. */
export function coverageOf(facts: CoverageFacts): Coverage {
  const { judgement, linked, company, config, now } = facts;
  const { isBack, ...recurrence } = sinceClosing(facts);
  const current = governing(linked);
  const unconfirmed = whyUnconfirmed(judgement, now);
  const as = (wish: Wish): Coverage => ({
    issue: current && !current.issue.gone ? current : null,
    ...recurrence,
    ...(wish.wants && unconfirmed
      ? nothing(`${wish.wants === 'issue' ? 'It would be filed' : 'Its issue would be reopened'}, but ${unconfirmed}.`)
      : wish),
  });
  const unfiled = (): Coverage => {
    const why = whyNotFiled(judgement, config, now);
    return as(why === null ? { wants: 'issue', why: judgement.summary } : nothing(why));
  };

  if (company.lead) {
    const { id, issue } = company.lead;
    return as(
      nothing(
        `It fails together with flake ${id}, ${issue === null ? 'and shares its issue' : `so #${issue} covers it`}.`,
      ),
    );
  }
  if (!current) return unfiled();
  const { link, issue } = current;
  const silenced = whySilenced(current);
  if (silenced) return as(nothing(silenced));
  if (issue.gone) {
    const isNews = !link.written?.runs.includes(facts.failures.at(-1)?.run.id ?? 0);
    return isNews ? unfiled() : as(nothing(`#${issue.number} was deleted, and it has not failed since.`));
  }
  if (issue.state === 'open') return as(nothing(`#${issue.number} covers it.`));
  return as(afterClosing(facts, current, { ...recurrence, isBack }));
}

/**
 * How strong the case is for an issue about a flake that has none of its own.
 * - `deserved`: we would file it. `held`: we would, but a cap or a fault is in the way.
 * - `premature`: it is proven, but falls short of the repo's bar. `unproven`: nothing shows a flake.
 * - `covered`: another issue speaks for it. `over`: it has stopped.
 */
export const FILING_STATES = ['deserved', 'held', 'premature', 'unproven', 'covered', 'over'] as const;
export type FilingCase = { state: (typeof FILING_STATES)[number]; why: string };

/** A coverage as a page puts it. `held` is why the last sync opened no issue. */
export function filingCaseOf({ wants, why }: Coverage, facts: CoverageFacts, held: string | null): FilingCase {
  const { judgement, linked, company, config } = facts;
  if (wants === 'issue') {
    if (config.mode === 'draft')
      return { state: 'deserved', why: 'It deserves an issue, but its repository is in draft mode.' };
    if (held) return { state: 'held', why: held };
    return { state: 'deserved', why: 'It deserves an issue, and waits for the next sync with GitHub.' };
  }
  if (company.lead || judgement.externalIssue || governing(linked)) return { state: 'covered', why };
  if (isFailing(judgement.verdict)) return { state: 'premature', why };
  return { state: judgement.verdict === 'resolved' ? 'over' : 'unproven', why };
}

import { topicsOf } from '../../explain/history/recurrence.js';
import { justOpened } from '../../issues/caps.js';
import { latestFix } from '../../issues/governing.js';
import { type Action, planActions, type Step } from '../../issues/plan.js';
import { ALONE, membershipsOf } from '../../issues/sets.js';
import { groupBy } from '../../model/group-by.js';
import type { RemoteIssue } from '../../model/issue.js';
import { DAY, type Instant } from '../../model/time.js';
import { troubleOf } from '../../model/tracker.js';
import { followersShown, loadOutlines } from '../../store/explanations/read.js';
import { storeLeads } from '../../store/flakes/leads.js';
import { loadIntents } from '../../store/tracker/filings.js';
import { loadOpened, loadTrackedFlakes, type TrackedFlake } from '../../store/tracker/links.js';
import { judgeAgain } from '../judge.js';
import { leadsAmong } from '../together.js';
import { applyAction } from './apply.js';
import { describeFailure, type Leftover, withFailure } from './failures.js';
import { waitForFindings } from './findings.js';
import { findUnclaimed, gather, loadStates, situationOf } from './gather.js';
import { putFiling, record } from './records.js';
import { dropEndedIntents, intentEndsAt } from './refresh.js';
import type { FlakeState, Session, WritingSession } from './session.js';
import { requireSplitsGrouped } from './splits.js';

/** For one flake. A reopening and the update that follows it take two; each reading in between takes another. */
const MAX_ACTIONS = 12;
const IN_DOUBT = 'An attempt to open its issue got no answer, and is being looked into.';

/** Passes are counted run by run only for a flake with an issue, and from its fix on only as far as that has been traced. */
async function refreshProgress(session: Session, flake: FlakeState): Promise<void> {
  const { progress, judgedAt, isSettled } = flake.judgement;
  const fix = latestFix(situationOf(session, flake, judgedAt).linked);
  const hasNewFix =
    fix?.commit !== progress.withFix?.commit ||
    (fix && Object.keys(fix.standings).length !== progress.withFix?.compared);
  const hasNewIssue = flake.links.some(({ linkedAt, origin }) => origin !== 'opened' && linkedAt > judgedAt);
  if (isSettled || progress.lastFailedAt === null || !(hasNewFix || hasNewIssue)) return;
  flake.judgement = (await judgeAgain(session.context, flake.id)) ?? flake.judgement;
}

/** What each issue could tell of from explanations: its flake's, and those of the flakes that fail with it. */
async function addTopics({ context }: Session, states: FlakeState[]): Promise<void> {
  const linked = states.filter(({ links }) => links.length > 0);
  const idsOf = ({ id, followers }: FlakeState): string[] => [id, ...followersShown(followers)];
  const outlines = new Map((await loadOutlines(context.db, linked.flatMap(idsOf))).map((each) => [each.id, each]));
  for (const flake of linked) {
    const shown = idsOf(flake).flatMap((id) => outlines.get(id)?.shown ?? []);
    flake.topics = topicsOf({ shown, hasOwners: outlines.get(flake.id)?.hasOwners ?? false });
  }
}

/** Step two, for every flake. With the lease, each is recorded as it is done, so that a sync cut short loses nothing. */
export async function gatherAll<Flake extends TrackedFlake>(
  session: Session,
  flakes: Flake[],
  at: Instant,
): Promise<(Flake & FlakeState)[]> {
  const { writer } = session;
  const unclaimed = await findUnclaimed(session);
  if (writer) await requireSplitsGrouped(session);
  const states = await loadStates(session, flakes);
  for (const flake of states) {
    await writer?.checkpoint();
    const gathered = await gather(session, flake, at, unclaimed);
    if (writer) await record({ ...session, writer }, flake, gathered);
    else Object.assign(flake, gathered);
    if (writer) await refreshProgress(session, flake);
  }
  const members = states.map((flake) => ({ id: flake.id, situation: situationOf(session, flake, at) }));
  const leads = await leadsAmong(session.context.db, session.scope.repoId, members, at);
  if (writer) await storeLeads(session.context.db, session.scope.repoId, leads);
  const sets = groupBy([...leads.keys()].sort(), (id) => leads.get(id));
  for (const flake of states)
    Object.assign(flake, { lead: leads.get(flake.id) ?? null, followers: sets.get(flake.id) ?? [] });
  await addTopics(session, states);
  return states;
}

/** Step three. An issue that may have been created is taken to exist. */
export async function plan<Flake extends FlakeState>(
  session: Session,
  flakes: Flake[],
  at: Instant,
): Promise<Step<Flake>[]> {
  const { context, scope } = session;
  if (flakes.length === 0) return [];
  const intents = await loadIntents(context.db, scope);
  const opened = await loadOpened(context.db, scope, context.now() - DAY);
  const members = flakes.map((state) => ({ id: state.id, state, situation: situationOf(session, state, at) }));
  const companies = membershipsOf(members, new Map(flakes.flatMap(({ id, lead }) => (lead ? [[id, lead]] : []))));
  const cases = members.map(({ id, state, situation }) => {
    const intent = intents.find(({ owner }) => owner === id)?.intent;
    const isInDoubt =
      intent && !state.links.some(({ origin, number }) => origin === 'opened' && number > intent.afterNumber);
    const obstacle = state.obstacle ?? (isInDoubt ? IN_DOUBT : null);
    return {
      state,
      situation: { ...situation, company: companies.get(id) ?? ALONE },
      regrouping: state.regrouping,
      obstacle,
    };
  });
  const steps = planActions(cases, [...opened, ...intents.map(({ intent }) => justOpened(intent.written.verdict))]);
  return steps.map(({ flake, action }) => ({ flake: flake.state, action }));
}

type Due = { flake: FlakeState; action: Exclude<Action, { action: 'none' | 'hold' }> };

/** Draft mode writes nothing to the tracker, but follows people's duplicates all the same. */
function isDue({ repo }: Session, step: Step<FlakeState>): step is Due {
  const { action } = step.action;
  return (
    action === 'merge' ||
    action === 'unmerge' ||
    (repo.issues.mode === 'file' && action !== 'none' && action !== 'hold')
  );
}

/** Keeps one flake's failure from the others, unless it would stop every new issue. */
async function setAside(
  session: WritingSession,
  { flake, action }: Due,
  steps: Step<FlakeState>[],
  error: unknown,
): Promise<void> {
  await record(session, flake, withFailure(session, flake, error));
  const isOpening = action.action === 'open';
  const obstacle = `It could not be ${isOpening ? 'filed' : 'updated'}: ${describeFailure(error)}`;
  flake.obstacle = obstacle;
  if (!isOpening || troubleOf(error) !== 'permission') return;
  for (const step of steps)
    if (step.action.action === 'open' || step.action.action === 'hold') step.flake.obstacle = obstacle;
}

/** Notes why flakes wait, and forgets the failures that are over. */
async function finish(session: WritingSession, steps: Step<FlakeState>[]): Promise<Leftover[]> {
  const { context, scope, repo } = session;
  for (const { flake, action } of steps) {
    const note = repo.issues.mode === 'file' && { note: action.action === 'hold' ? action.reason : null };
    const waiting = action.action !== 'open' && { waitingSince: null };
    await putFiling(session, flake, {
      ...note,
      ...waiting,
      ...(!flake.obstacle && !flake.hasFailed && { failure: null }),
    });
  }
  const intents = await loadIntents(context.db, scope);
  return [
    ...steps.flatMap(({ flake }) => flake.filing.failure ?? []),
    ...intents.map((open) => ({ retryAt: intentEndsAt(open) })),
  ];
}

/** Gathers, plans and applies the first action, until the plan has none left. The mirror was refreshed at `listedAt`. With `mayWait`, new issues wait for findings. */
export async function syncFlakes(session: WritingSession, listedAt: Instant, mayWait: boolean): Promise<Leftover[]> {
  const { context, scope, writer } = session;
  const gatherTracked = async () =>
    gatherAll(session, await loadTrackedFlakes(context.db, scope, session.repo.issues, context.now()), context.now());
  const actionsTaken = new Map<string, number>();
  let flakes = await gatherTracked();
  // Decided once in a sync, at its first opening.
  let opensAt: Instant | null | undefined = mayWait ? undefined : null;
  await dropEndedIntents(session, listedAt);

  for (let last: { key: string; read: RemoteIssue | undefined } | undefined; ; ) {
    const steps = await plan(session, flakes, context.now());
    const due = steps.filter((step) => isDue(session, step));
    const unopened = due.flatMap(({ flake, action }) => (action.action === 'open' ? flake : []));
    if (opensAt === undefined && due[0]?.action.action === 'open') opensAt = await waitForFindings(session, unopened);
    const next = due.find(({ action }) => action.action !== 'open' || !opensAt);
    if (!next)
      return [...(await finish(session, steps)), ...(opensAt ? [{ retryAt: opensAt, awaitsFindings: true }] : [])];
    const { flake, action } = next;
    await requireSplitsGrouped(session);
    const key = `${flake.id} ${'link' in action && action.link.number}`;
    const read = last?.key === key ? last.read : undefined;
    actionsTaken.set(flake.id, (actionsTaken.get(flake.id) ?? 0) + 1);
    await writer.checkpoint();
    last = undefined;
    try {
      if ((actionsTaken.get(flake.id) ?? 0) > MAX_ACTIONS)
        throw new Error(`the issue of flake ${flake.id} does not keep our changes`);
      const outcome = await applyAction(session, flake, action, read);
      last = { key, read: outcome.read };
      if (outcome.stale === 'all') flakes = await gatherTracked();
      else await record(session, flake, await gather(session, flake, context.now()));
    } catch (error) {
      await setAside(session, next, steps, error);
    }
  }
}

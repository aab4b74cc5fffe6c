import { bucketsOf } from '../../group/buckets.js';
import type { LinkedIssue, Regrouping, Situation } from '../../issues/actions.js';
import { needsFailures } from '../../issues/coverage.js';
import { isOpenToAdoption } from '../../issues/lifecycle.js';
import {
  adoptionsAmong,
  distinct,
  newLink,
  nextRelinking,
  type Relinking,
  recoveredLink,
  withLink,
  withoutLink,
} from '../../issues/links.js';
import { placeholder } from '../../issues/mirror.js';
import { ALONE } from '../../issues/sets.js';
import { groupBy } from '../../model/group-by.js';
import type { FlakeIssueLink } from '../../model/issue.js';
import type { Instant } from '../../model/time.js';
import { loadFlakeFailures } from '../../store/flakes/attributions.js';
import { loadFilings } from '../../store/tracker/filings.js';
import {
  type LooseIssue,
  loadLinks,
  loadLooseIssues,
  otherFlakeOf,
  type TrackedFlake,
} from '../../store/tracker/links.js';
import { quarantineRulesOf } from '../../views/quarantine-rules.js';
import { splitOffAmong } from '../../views/splits.js';
import { upstreamOf } from '../../views/upstream.js';
import { describeFailure, isResting, rethrowIfGeneral, withFailure } from './failures.js';
import { lookUpEvidence, lookUpIssue } from './lookups.js';
import { findIssueFor } from './matching.js';
import type { FlakeState, Session } from './session.js';
import { readCommands } from './splits.js';

/** Far more than any chain of duplicates needs. */
const MAX_STEPS = 50;

export function situationOf(
  { mirror, repo }: Session,
  { judgement, failures = [], ruleIssue, upstream, links, topics, quarantineRules }: FlakeState,
  now: Instant,
): Situation {
  const linked = links.map((link) => ({ link, issue: mirror.get(link.number) ?? placeholder(link.number, null, now) }));
  return {
    judgement,
    failures,
    ruleIssue,
    upstream,
    linked: distinct(linked),
    company: ALONE,
    topics,
    quarantineRules,
    config: repo.issues,
    now,
  };
}

export async function loadStates<Flake extends TrackedFlake>(
  session: Session,
  flakes: Flake[],
): Promise<(Flake & FlakeState)[]> {
  const { context, scope, mirror } = session;
  if (flakes.length === 0) return [];
  const ids = flakes.map(({ id }) => id);
  const owned = await loadLinks(context.db, scope.tracker, ids);
  const links = groupBy(owned, ({ owner }) => owner);
  const filings = new Map((await loadFilings(context.db, scope.tracker, ids)).map((each) => [each.flakeId, each]));
  await mirror.load(owned.map(({ link }) => link.number));
  const upstream = await upstreamOf(context, ids);

  const rules = new Map(await quarantineRulesOf(context.db, session.repo, ids));
  return flakes.map((flake) => ({
    ...flake,
    upstream: upstream.get(flake.id),
    links: (links.get(flake.id) ?? []).map(({ link }) => link),
    filing: filings.get(flake.id) ?? {
      flakeId: flake.id,
      intent: null,
      note: null,
      unmatched: null,
      waitingSince: null,
      failure: null,
    },
    regrouping: null,
    followers: [],
    lead: null,
    topics: [],
    quarantineRules: rules.get(flake.id),
    obstacle: null,
    hasFailed: false,
  }));
}

/** Takes up an issue of ours: one whose creation was never recorded, whose database was lost, or whose flake is gone. */
async function reclaim(
  session: Session,
  flake: FlakeState,
  { number, link, owner }: LooseIssue,
): Promise<FlakeIssueLink[]> {
  const { context, scope, mirror } = session;
  const issue = mirror.get(number);
  if (!issue) return flake.links;
  if (link) return withLink(flake.links, { ...link, flakeId: flake.id });
  const flakeId = (owner === flake.id && issue.openedFor) || flake.id;
  const comments = session.isOnline && issue.comments > 0 && !issue.gone ? await mirror.comments(issue) : [];
  const recovered = recoveredLink(flakeId, issue, comments, context.now());
  const [filing] = await loadFilings(context.db, scope.tracker, [flakeId]);
  const written = filing?.intent && filing.intent.afterNumber < number ? filing.intent.written : null;
  const recurredAt = written?.context.supersedes ? context.now() : recovered.recurredAt;
  return withLink(flake.links, { ...recovered, written, recurredAt });
}

async function relink(
  session: Session,
  { id, links }: FlakeState,
  step: Exclude<Relinking, { kind: 'unmerge' }>,
): Promise<FlakeIssueLink[]> {
  if (step.kind !== 'link') return (step.kind === 'amend' ? withLink : withoutLink)(links, step.link);
  const { context, mirror, isOnline } = session;
  const { number, origin, duplicate } = step;
  await mirror.load([number]);
  if (isOnline && !mirror.get(number)) await mirror.reread(number);
  if (isOnline && !mirror.get(number)) await mirror.put(placeholder(number, 'hidden', context.now()));
  return withLink(links, { ...newLink(id, number, origin, context.now()), duplicate });
}

/** When the target of a duplicate has a flake of its own, the two are one. */
async function mergeIntoTarget(
  { context, scope }: Session,
  id: string,
  linked: LinkedIssue[],
): Promise<Regrouping | null> {
  for (const { number, duplicate } of linked.map(({ link }) => link)) {
    const link = linked.find((other) => other.link.number === duplicate)?.link;
    const into = link && (await otherFlakeOf(context.db, scope, number, id));
    if (into)
      return {
        action: 'merge',
        into,
        link,
        issue: number,
        reason: `#${duplicate} was closed as a duplicate of #${number}.`,
      };
  }
  return null;
}

/** `orphans` are our issues that no flake has. One that this flake takes up leaves them. */
async function complete(session: Session, flake: FlakeState, at: Instant, orphans: Set<LooseIssue>): Promise<unknown> {
  let failure: unknown;
  const tolerate = (error: unknown): void => {
    rethrowIfGeneral(error);
    failure ??= error;
  };
  const lookedUp = new Set<number>();
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    for (const linked of situationOf(session, flake, at).linked) {
      if (!session.isOnline || lookedUp.has(linked.issue.number)) continue;
      lookedUp.add(linked.issue.number);
      // An owed comment is dropped if its change was not made, and only the tracker can say that.
      await (linked.link.owed ? lookUpIssue(session, linked) : lookUpIssue(session, linked).catch(tolerate));
      // Nothing is adopted into an issue that it may have been split from.
      const reading = readCommands(session, linked.issue.number);
      await (linked.link.origin === 'matched' && !linked.link.written ? reading : reading.catch(tolerate));
    }
    if (!flake.failures && needsFailures(situationOf(session, flake, at).linked))
      flake.failures = await loadFlakeFailures(session.context.db, { flakeIds: [flake.id] });
    const situation = situationOf(session, flake, at);
    const adoptions = adoptionsAmong(situation.linked).map((each) => ({ ...each, flakeId: flake.id }));
    const step = nextRelinking(situation, await splitOffAmong(session.context.db, adoptions));
    if (step && step.kind !== 'unmerge') {
      flake.links = await relink(session, flake, step);
      continue;
    }
    flake.regrouping = step
      ? {
          ...step,
          action: 'unmerge',
          issue: step.link.number,
          reason: `#${step.link.number} is no longer a duplicate.`,
        }
      : await mergeIntoTarget(session, flake.id, situation.linked);
    if (flake.regrouping) return failure;

    const match = isOpenToAdoption(situation) ? await findIssueFor(session, flake, at, orphans) : null;
    if (match === null) {
      if (session.isOnline) await lookUpEvidence(session, situation).catch(tolerate);
      return failure;
    }
    const orphan = [...orphans].find(({ number }) => number === match);
    if (orphan) orphans.delete(orphan);
    flake.links = orphan
      ? await reclaim(session, flake, orphan)
      : withLink(flake.links, newLink(flake.id, match, 'matched', session.context.now()));
  }
  throw new Error(`the issues of flake ${flake.id} refer to each other without end`);
}

/** Our issues that lack a flake: by the flake that their marker names, and those that only their text can place. */
export type Unclaimed = { marked: Map<string | null, LooseIssue[]>; orphans: Set<LooseIssue> };

export async function findUnclaimed(session: Session): Promise<Unclaimed> {
  const { context, scope, mirror } = session;
  const loose = await loadLooseIssues(context.db, scope);
  await mirror.load(loose.map(({ number }) => number));
  // A split decides which flake is whose, so after a lost database it comes before any issue is taken up.
  for (const { number } of loose.filter((each) => session.isOnline && mirror.get(each.number)?.state === 'open')) {
    await session.writer?.checkpoint();
    await readCommands(session, number).catch(rethrowIfGeneral);
  }
  const marked = bucketsOf(
    loose.filter(({ link }) => !link),
    ({ owner }) => owner,
  );
  return { marked, orphans: new Set(loose.filter(({ hasFailures }) => !hasFailures)) };
}

/**
 * Step two. Learns all that deciding about a flake takes, and returns it with its links as they should be. Of the
 * database it changes only the mirror. What a failed look-up should have told stays unknown, and `filing` says so.
 */
export async function gather<Flake extends FlakeState>(
  session: Session,
  stored: Flake,
  at: Instant,
  { marked, orphans }: Unclaimed = { marked: new Map(), orphans: new Set() },
): Promise<Flake> {
  if (session.writer && !stored.hasFailed && isResting(session, stored)) {
    return { ...stored, obstacle: stored.filing.note ?? 'It waits for another attempt.' };
  }
  const flake = { ...stored, filing: { ...stored.filing } };
  try {
    for (const issue of marked.get(flake.id) ?? []) flake.links = await reclaim(session, flake, issue);
    marked.delete(flake.id);
    const failure = await complete(session, flake, at, orphans);
    return failure ? withFailure(session, flake, failure) : flake;
  } catch (error) {
    return { ...withFailure(session, stored, error), obstacle: `A look-up failed: ${describeFailure(error)}` };
  }
}

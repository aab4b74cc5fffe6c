import type { Contender } from '../judge/together.js';
import type { Judgement } from '../model/judgement.js';
import { isFailing } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import type { Situation } from './actions.js';
import { whyNotFiled } from './eligibility.js';
import { governing } from './governing.js';

export type SetMember = {
  id: string;
  situation: Pick<Situation, 'judgement' | 'linked' | 'ruleIssue' | 'config' | 'now'>;
};
/** A flake that has or deserves an issue. */
export type JudgedContender = Pick<Contender, 'id' | 'hasIssue' | 'listedBy' | 'endedAt' | 'splitFrom'> & {
  judgement: Pick<Judgement, 'firstSeen' | 'lastSeen' | 'breakage'>;
};

/** Where a flake stands among those that fail together. */
export type SetMembership = {
  /** The flake whose issue covers it. `issue` is null until that has one. */
  lead: { id: string; issue: number | null } | null;
  followers: { id: string; judgement: Judgement }[];
  /** Its issue covers another flake that has not been resolved. */
  coversLiveFlake: boolean;
};

export const ALONE: SetMembership = { lead: null, followers: [], coversLiveFlake: false };

/** For each follower that an issue lists, the flake of that issue. */
function listings(flakes: readonly SetMember[]): Map<string, string> {
  return new Map(
    flakes.flatMap(({ id: lead, situation }) =>
      (governing(situation.linked)?.link.written?.followers ?? []).map((id) => [id, lead]),
    ),
  );
}

/** From when on a flake speaks for no other's failures, unless it fails again itself. */
function endOf({ judgement, linked }: SetMember['situation']): Instant | undefined {
  const issue = governing(linked)?.issue;
  if (judgement.verdict === 'resolved' || issue?.gone) return judgement.lastSeen;
  return issue?.state === 'closed' ? (issue.closedAt ?? undefined) : undefined;
}

/**
 * The flakes that have or deserve an issue. A person's issue that several flakes match counts for the first alone, so
 * that the others can follow it and the issue gets one comment.
 */
export function contendersAmong(flakes: readonly SetMember[]): JudgedContender[] {
  const listedBy = listings(flakes);
  const spokenFor = new Set(
    flakes.flatMap(({ situation }) => situation.linked.flatMap(({ link }) => (link.written ? link.number : []))),
  );
  return flakes
    .toSorted((a, b) => a.situation.judgement.firstSeen - b.situation.judgement.firstSeen || a.id.localeCompare(b.id))
    .flatMap(({ id, situation }) => {
      const { judgement, linked, ruleIssue, config, now } = situation;
      const contender = { id, judgement, listedBy: listedBy.get(id), endedAt: endOf(situation) };
      if (judgement.externalIssue) return [];
      const link = governing(linked)?.link;
      if (!link && ruleIssue === null)
        return whyNotFiled(judgement, config, now) === null ? { ...contender, hasIssue: false } : [];
      const isLatecomer = link?.origin === 'matched' && !link.written && spokenFor.has(link.number);
      if (link) spokenFor.add(link.number);
      return { ...contender, hasIssue: !isLatecomer };
    });
}

/** A flake that an issue lists stays covered by it after it has stopped, until it deserves an issue of its own. */
export function listedFollowers(flakes: readonly SetMember[]): Map<string, string> {
  const contending = new Set(contendersAmong(flakes).map(({ id }) => id));
  const idle = new Set(
    flakes.flatMap(({ id, situation }) => (contending.has(id) || situation.judgement.externalIssue ? [] : id)),
  );
  return new Map([...listings(flakes)].filter(([id]) => idle.has(id)));
}

/** `leads` gives each follower's lead. */
export function membershipsOf(
  flakes: readonly SetMember[],
  leads: ReadonlyMap<string, string>,
): Map<string, SetMembership> {
  const situations = new Map(flakes.map(({ id, situation }) => [id, situation]));
  const currentOf = (id: string) => governing(situations.get(id)?.linked ?? []);
  const followersOf = new Map<string | undefined, SetMembership['followers']>();
  for (const { id, situation } of flakes) {
    const lead = leads.get(id);
    if (lead) followersOf.set(lead, [...(followersOf.get(lead) ?? []), { id, judgement: situation.judgement }]);
  }
  const isLive = (id: string): boolean => isFailing(situations.get(id)?.judgement.verdict ?? 'resolved');
  // One that the issue lists may have ceased to contend merely because its test is skipped or unwatched.
  const isLeftBehind = (id: string): boolean => !leads.has(id) && !currentOf(id);

  return new Map(
    flakes.map(({ id }) => {
      const lead = leads.get(id);
      const followers = followersOf.get(id) ?? [];
      const listed = currentOf(id)?.link.written?.followers ?? [];
      const covered = [...followers.map((each) => each.id), ...listed.filter(isLeftBehind)];
      const company = { followers, coversLiveFlake: covered.some(isLive) };
      return [id, { ...company, lead: lead ? { id: lead, issue: currentOf(lead)?.issue.number ?? null } : null }];
    }),
  );
}

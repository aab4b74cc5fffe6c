import { findRepo, type RepoConfig, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { distinct } from '../issues/links.js';
import type { JudgedContender, SetMember } from '../issues/sets.js';
import { contendersAmong, listedFollowers } from '../issues/sets.js';
import { assignLeads, TOGETHER_WINDOW } from '../judge/together.js';
import { groupBy } from '../model/group-by.js';
import { WINDOW } from '../model/thresholds.js';
import type { Instant } from '../model/time.js';
import type { Db } from '../store/db.js';
import { storeLeads } from '../store/flakes/leads.js';
import { loadSightings } from '../store/flakes/occasions.js';
import { findRepoId } from '../store/repos.js';
import { loadIssuesOf, loadTrackedFlakes } from '../store/tracker/links.js';
import { splitOffAmong } from '../views/splits.js';

/** A breakage is followed back to its beginning, however long it has lasted. */
function windowStart({ lastSeen, breakage }: JudgedContender['judgement']): Instant {
  const lastGood = breakage?.isOngoing ? breakage.lastGood : null;
  // Not only to its last pass, which may be one author's.
  return Math.min(lastSeen - TOGETHER_WINDOW, (lastGood?.startedAt ?? Infinity) - WINDOW);
}

/** Each follower's lead, by id, from the runs finished by `at`. */
export async function findLeads(
  db: Db,
  repoId: number,
  contenders: readonly JudgedContender[],
  at: Instant,
): Promise<Map<string, string>> {
  if (contenders.length < 2 || contenders.every(({ hasIssue }) => hasIssue)) return new Map();
  const windows = contenders.map(({ id, judgement }) => ({ id, from: windowStart(judgement) }));
  const { byFlake, runs } = await loadSightings(db, repoId, windows, at);
  const seen = contenders.flatMap(({ judgement: { firstSeen }, ...contender }) => {
    const track = byFlake.get(contender.id);
    return track ? { ...contender, firstSeen, ...track } : [];
  });
  return assignLeads(seen, runs);
}

/** Each follower's lead among a repo's tracked flakes. One that was split from its lead's issue is placed again. */
export async function leadsAmong(
  db: Db,
  repoId: number,
  members: SetMember[],
  at: Instant,
): Promise<Map<string, string>> {
  const issuesOf = new Map(
    members.map(({ id, situation }) => [id, situation.linked.filter(({ link }) => !link.retired)]),
  );
  const splitFrom = new Map<string, string[]>();
  for (;;) {
    const listed = [...listedFollowers(members)].filter(([id, lead]) => !splitFrom.get(id)?.includes(lead));
    const contenders = contendersAmong(members).map((each) => ({ ...each, splitFrom: splitFrom.get(each.id) }));
    const leads = new Map([...listed, ...(await findLeads(db, repoId, contenders, at))]);
    const covered = [...leads].flatMap(([flakeId, lead]) =>
      (issuesOf.get(lead) ?? []).map(({ issue }) => ({ flakeId, lead, issue })),
    );
    const split = await splitOffAmong(db, covered);
    if (split.length === 0) return leads;
    for (const { flakeId, lead } of split) splitFrom.set(flakeId, [...(splitFrom.get(flakeId) ?? []), lead]);
  }
}

/** A repo's tracked flakes, by the stored verdicts and issues. */
export async function loadMembers({ db, now }: Context, repo: RepoConfig, repoId: number): Promise<SetMember[]> {
  const scope = { repoId, tracker: trackerKeyOf(repo) };
  const flakes = await loadTrackedFlakes(db, scope, repo.issues, now());
  const issues = await loadIssuesOf(
    db,
    flakes.map(({ id }) => id),
  );
  const linked = groupBy(
    issues.filter(({ tracker }) => tracker === scope.tracker),
    ({ id }) => id,
  );
  return flakes.map(({ id, ...flake }) => ({
    id,
    situation: { ...flake, linked: distinct(linked.get(id) ?? []), config: repo.issues, now: now() },
  }));
}

/** Notes for readers which flakes fail together. A sync decides by the same rule. */
export async function noteLeads(context: Context, repoName: string): Promise<void> {
  const { db, config, now } = context;
  const repo = findRepo(config, repoName);
  const repoId = repo ? await findRepoId(db, repo.repo) : null;
  if (!repo || repoId === null) return;
  const members = await loadMembers(context, repo, repoId);
  await storeLeads(db, repoId, await leadsAmong(db, repoId, members, now()));
}

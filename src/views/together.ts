import { assignLeads, TOGETHER_WINDOW } from '../judge/together.js';
import type { Judgement } from '../model/judgement.js';
import type { Instant } from '../model/time.js';
import type { Db } from '../store/db.js';
import { loadSightings } from '../store/flakes/occasions.js';

/** A flake that has or deserves an issue. */
export type JudgedContender = { id: string; judgement: Pick<Judgement, 'firstSeen' | 'lastSeen'>; hasIssue: boolean };

/** Each follower's lead, by id, from the runs finished by `at`. */
export async function findLeads(
  db: Db,
  repoId: number,
  contenders: readonly JudgedContender[],
  at: Instant,
): Promise<Map<string, string>> {
  if (contenders.length < 2 || contenders.every(({ hasIssue }) => hasIssue)) return new Map();
  const windows = contenders.map(({ id, judgement }) => ({ id, from: judgement.lastSeen - TOGETHER_WINDOW }));
  const { byFlake, runs } = await loadSightings(db, repoId, windows, at);
  const seen = contenders.flatMap(({ id, hasIssue, judgement: { firstSeen } }) => {
    const sightings = byFlake.get(id);
    return sightings ? { id, hasIssue, firstSeen, ...sightings } : [];
  });
  return assignLeads(seen, runs);
}

import { findRepo, trackerOf } from '../config/config.js';
import type { Context } from '../context.js';
import { bucketsOf } from '../group/buckets.js';
import { isFailing } from '../issues/lifecycle.js';
import type { IssueLink } from '../model/issue.js';
import type { Verdict } from '../model/judgement.js';
import { loadLeads } from '../store/flakes/leads.js';
import { loadFilings } from '../store/tracker/filings.js';
import { issuesOf } from './fixes.js';

/** How a flake stands to those that it fails together with, and to the caps. */
export type Company = {
  /** The flake whose issue covers it. */
  lead: { id: string; issue: IssueLink | null } | null;
  /** How many flakes its own issue covers besides it. */
  followers: number;
  /** Why the last sync gave it no issue, although it deserves one. */
  held: string | null;
};

type Member = { id: string; repo: string; verdict: Verdict; issue: IssueLink | null };

/** Each follower's lead, in the repos of these flakes. */
export function leadsAmong({ db }: Context, flakes: { repo: string }[]): Promise<Map<string, string>> {
  return loadLeads(
    db,
    flakes.map(({ repo }) => repo),
  );
}

/** The flakes that follow this one, in the order in which its issue lists them. */
export const followersIn = (leads: ReadonlyMap<string, string>, id: string): string[] =>
  [...leads.keys()].filter((each) => leads.get(each) === id).sort();

async function notesOn({ config, db }: Context, flakes: Member[]): Promise<Map<string, string | null>> {
  const waiting = flakes.flatMap(({ id, repo, verdict, issue }) => {
    const settings = findRepo(config, repo);
    const isWaiting = settings?.issues.mode === 'file' && isFailing(verdict) && !issue;
    return isWaiting ? { id, tracker: trackerOf(settings).toLowerCase() } : [];
  });
  const filings = await Promise.all(
    [...bucketsOf(waiting, ({ tracker }) => tracker)].map(([tracker, members]) =>
      loadFilings(
        db,
        tracker,
        members.map(({ id }) => id),
      ),
    ),
  );
  return new Map(filings.flat().map(({ flakeId, note }) => [flakeId, note]));
}

export async function withCompany<Flake extends Member>(
  context: Context,
  flakes: Flake[],
  leads: ReadonlyMap<string, string>,
): Promise<(Flake & { company: Company })[]> {
  const leadIds = [...new Set(flakes.flatMap(({ id }) => leads.get(id) ?? []))];
  const [issues, notes] = await Promise.all([issuesOf(context, leadIds), notesOn(context, flakes)]);
  const followers = bucketsOf([...leads.values()], (lead) => lead);
  return flakes.map((flake) => {
    const id = leads.get(flake.id);
    const lead = id === undefined ? null : { id, issue: issues.get(id) ?? null };
    const held = lead ? null : (notes.get(flake.id) ?? null);
    return { ...flake, company: { lead, followers: followers.get(flake.id)?.length ?? 0, held } };
  });
}

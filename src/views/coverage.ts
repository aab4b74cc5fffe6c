import { findRepo, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import type { Coverage, FilingCase } from '../issues/coverage.js';
import { coverageOf, filingCaseOf, needsFailures } from '../issues/coverage.js';
import type { FixOutcome } from '../issues/fix.js';
import { fixOutcome } from '../issues/fix.js';
import { distinct } from '../issues/links.js';
import { addressOf, citationOf } from '../issues/mirror.js';
import { quarantineOf } from '../issues/quarantine.js';
import { issueKey } from '../issues/references.js';
import type { Stage } from '../issues/stage.js';
import { stageOf } from '../issues/stage.js';
import { asOf } from '../judge/watch.js';
import { groupBy } from '../model/group-by.js';
import type { IssueLink } from '../model/issue.js';
import type { CurrentJudgement, Judgement, JudgementDetail } from '../model/judgement.js';
import type { FlakeQuarantine } from '../model/quarantine.js';
import { loadFlakeFailures } from '../store/flakes/attributions.js';
import { loadLeads } from '../store/flakes/leads.js';
import { publicTrackers } from '../store/queries/endings.js';
import type { FlakeRow } from '../store/queries/flakes.js';
import { flakesByIds } from '../store/queries/flakes.js';
import { loadWatches } from '../store/runs/watch.js';
import { loadFilingNotes } from '../store/tracker/filings.js';
import { loadIssuesOf } from '../store/tracker/links.js';
import { loadOpenFixes } from '../store/tracker/pulls.js';
import { quarantineRulesOf } from './quarantine-rules.js';

/** What is decided of a flake when it is asked about. Every page and answer gets its flakes through here. */
export type Covered = Pick<CurrentJudgement, 'unwatchedSince'> & {
  coverage: Coverage;
  filing: FilingCase;
  /** The issue that speaks for it: its own, or else its lead's. */
  issue: IssueLink | null;
  fix: FixOutcome | null;
  stage: Stage;
  /** The label on a lead's issue speaks for its followers too. */
  quarantine: FlakeQuarantine | null;
  company: {
    /** The flake whose issue covers it. */
    lead: { id: string; issue: IssueLink | null } | null;
    /** How many flakes its own issue covers besides it. */
    followers: number;
    /** Why the last sync gave it no issue, although it deserves one. */
    held: string | null;
  };
};

type Reader = Pick<Context, 'db' | 'config' | 'now'>;

/** The flakes that follow this one, in the order in which its issue lists them. */
export const followersIn = (leads: ReadonlyMap<string, string>, id: string): string[] =>
  [...leads.keys()].filter((each) => leads.get(each) === id).sort();

function linkOf(
  { issue: linked, fix, recurredAt, unported }: Coverage,
  tracker: string,
  isPublic: boolean,
  fixesOf: (key: string) => number[],
): IssueLink | null {
  if (!linked) return null;
  const { state, closedAt, closing, openedFor } = linked.issue;
  return {
    ...{ ...citationOf(tracker, linked.issue, isPublic), state, closedAt, recurredAt },
    needsBackport: unported.flatMap(({ branch }) => branch ?? []),
    openFixes: fixesOf(issueKey(addressOf(tracker, linked.issue))),
    ours: openedFor !== null,
    closedAs: closing && closing.kind !== 'unknown' ? closing.kind : null,
    fix: fix && { commit: fix.commit, pull: fix.pull, at: fix.at },
  };
}

/** In the order given. It leaves out the flakes of a repo that is no longer configured. */
export async function withCoverage<Row extends FlakeRow>(
  { db, config, now }: Reader,
  rows: Row[],
): Promise<(Row & Covered)[]> {
  if (rows.length === 0) return [];
  const at = now();
  const repos = new Map([...new Set(rows.map(({ repo }) => repo))].map((name) => [name, findRepo(config, name)]));
  const leads = await loadLeads(db, [...repos.keys()]);
  const leadIds = [...new Set(rows.flatMap(({ id }) => leads.get(id) ?? []))];
  const leadRows = leadIds.length > 0 ? await flakesByIds(db, leadIds) : [];
  const all = [...rows, ...leadRows];
  const ids = all.map(({ id }) => id);
  const jobs = new Set(all.flatMap(({ jobs, isSettled }) => (isSettled ? [] : jobs)));
  const repoIds = [...new Set(all.map(({ repoId }) => repoId))];
  const [issues, watches, notes, open] = await Promise.all([
    loadIssuesOf(db, ids).then((found) => groupBy(found, ({ id }) => id)),
    loadWatches(db, repoIds, at, [...jobs]).then((found) => groupBy(found, ({ job }) => job)),
    loadFilingNotes(db, ids).then((found) => groupBy(found, ({ flakeId }) => flakeId)),
    publicTrackers(db),
  ]);
  const flakeIds = [...issues].flatMap(([id, linked]) => (needsFailures(linked) ? id : []));
  const openIssues = [...issues.values()].flat().filter(({ issue }) => issue.state === 'open');
  const idsIn = (name: string): string[] => all.flatMap(({ id, repo }) => (repo === name ? id : []));
  const [failed, pulls, ruled] = await Promise.all([
    flakeIds.length > 0 ? loadFlakeFailures(db, { flakeIds }) : [],
    loadOpenFixes(
      db,
      repoIds,
      openIssues.map(({ tracker, issue }) => issueKey(addressOf(tracker, issue))),
    ),
    Promise.all([...repos].map(([name, settings]) => (settings ? quarantineRulesOf(db, settings, idsIn(name)) : []))),
  ]);
  const failures = groupBy(failed, ({ flakeId }) => flakeId);
  const rules = new Map(ruled.flat());
  const followers = groupBy(leads.values(), (lead) => lead);

  function cover<Flake extends FlakeRow>(row: Flake, lead: (FlakeRow & Covered) | undefined): (Flake & Covered)[] {
    const settings = repos.get(row.repo);
    if (!settings) return [];
    const tracker = trackerKeyOf(settings);
    const isHere = (each: { tracker: string }): boolean => each.tracker === tracker;
    const watched = row.jobs.flatMap((job) => watches.get(job) ?? []).filter(({ repoId }) => repoId === row.repoId);
    const judgement = asOf(row, watched, at);
    const facts = {
      judgement,
      config: settings.issues,
      now: at,
      failures: failures.get(row.id) ?? [],
      linked: distinct(issues.get(row.id)?.filter(isHere) ?? []),
      company: { lead: lead ? { id: lead.id, issue: lead.issue?.number ?? null } : null },
      quarantineRules: rules.get(row.id),
    };
    const coverage = coverageOf(facts);
    const filing = filingCaseOf(coverage, facts, notes.get(row.id)?.find(isHere)?.note ?? null);
    const company = {
      lead: lead ? { id: lead.id, issue: lead.issue } : null,
      followers: followers.get(row.id)?.length ?? 0,
      held: filing.state === 'held' ? filing.why : null,
    };
    const fixesOf = (key: string): number[] =>
      pulls.flatMap(({ repoId, fixes, number }) => (repoId === row.repoId && fixes.includes(key) ? number : []));
    const issue = lead?.issue ?? linkOf(coverage, tracker, open.has(tracker), fixesOf);
    // `asOf` has made a copy, and further ones would be most of the work for a repo's thousands of flakes.
    const flake = Object.assign(judgement, {
      coverage,
      filing,
      issue,
      company,
      fix: fixOutcome(judgement, coverage, at),
    });
    const quarantine = lead?.quarantine?.by === 'label' ? lead.quarantine : quarantineOf(facts, coverage);
    return [Object.assign(flake, { quarantine, stage: stageOf(flake, at) })];
  }
  const asLead = new Map(leadRows.flatMap((row) => cover(row, undefined)).map((lead) => [lead.id, lead]));
  return rows.flatMap((row) => cover(row, asLead.get(leads.get(row.id) ?? '')));
}

/** By id, worst first. It leaves out those that have not been judged yet. */
export async function knownFlakes<Detail extends JudgementDetail = never>(
  context: Reader,
  ids: Iterable<string | null | undefined>,
  details: readonly Detail[] = [],
): Promise<Map<string, FlakeRow & Pick<Judgement, Detail> & Covered>> {
  const wanted = [...new Set(ids)].flatMap((id) => id ?? []);
  const rows = wanted.length > 0 ? await flakesByIds(context.db, wanted, details) : [];
  return new Map((await withCoverage(context, rows)).map((flake) => [flake.id, flake]));
}

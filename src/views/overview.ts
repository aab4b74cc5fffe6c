import { trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { loadLeads } from '../store/flakes/leads.js';
import type { Scope } from '../store/queries/filters.js';
import type { FlakeSubset } from '../store/queries/flakes.js';
import {
  countFlakes,
  countVerdicts,
  type FlakeFilter,
  type FlakeRow,
  pageFlakes,
  type VerdictCounts,
} from '../store/queries/flakes.js';
import { ingestStatus } from '../store/runs/pending.js';
import { trackerStatus } from '../store/tracker/lease.js';
import { type FlakeItem, toFlakeItems } from './flakes.js';
import { type QuestionScope, scoped } from './scope.js';
import { SECTION_SORTS, SECTIONS, type SectionName, subsetsOf } from './sections.js';

/** `more`: its `total` is more than its `items`. */
export type Section = { items: FlakeItem[]; total: number; more: boolean };

export type Freshness = {
  ingest: Awaited<ReturnType<typeof ingestStatus>>;
  trackers: Awaited<ReturnType<typeof trackerStatus>>;
};

export type Overview = Record<SectionName, Section> & { counts: VerdictCounts; freshness: Freshness };

const SECTION_LENGTH = 8;

type Top = { name: SectionName; query: FlakeFilter & { limit: number }; rows: FlakeRow[]; total: number };

async function topOf(context: Context, scope: Scope, name: SectionName, subset: FlakeSubset): Promise<Top> {
  const query = { ...scope, subset, sort: SECTION_SORTS[name], limit: SECTION_LENGTH };
  const { items, next } = await pageFlakes(context.db, query);
  return { name, query, rows: items, total: next === null ? items.length : await countFlakes(context.db, query) };
}

/** In a full section, one bad commit's many flakes must not crowd out another cause. Their lead stands for them. */
async function withoutFollowers({ db }: Context, top: Top, leads: ReadonlyMap<string, string>): Promise<Top> {
  if (top.total <= top.rows.length || !top.rows.some(({ id }) => leads.has(id))) return top;
  const { items } = await pageFlakes(db, { ...top.query, exceptIds: [...leads.keys()] });
  return items.length > 0 ? { ...top, rows: items } : top;
}

async function freshnessOf({ config, db, now }: Context): Promise<Freshness> {
  const configured = new Set(config.repos.map((repo) => trackerKeyOf(repo)));
  const [ingest, trackers] = await Promise.all([ingestStatus(db, now()), trackerStatus(db)]);
  return { ingest, trackers: trackers.filter(({ repo }) => configured.has(repo.toLowerCase())) };
}

export async function overview(context: Context, subject: Omit<QuestionScope, 'pr'> = {}): Promise<Overview> {
  const scope = await scoped(context, subject);
  const subsetOf = subsetsOf(context, scope);
  const [found, counts, freshness] = await Promise.all([
    Promise.all(SECTIONS.map(async (name) => topOf(context, scope, name, await subsetOf(name)))),
    countVerdicts(context.db, scope),
    freshnessOf(context),
  ]);
  const rowsOf = (tops: Top[]): FlakeRow[] => tops.flatMap(({ rows }) => rows);
  const leads = await loadLeads(
    context.db,
    rowsOf(found).map(({ repo }) => repo),
  );
  const tops = await Promise.all(found.map((top) => withoutFollowers(context, top, leads)));
  const all = await toFlakeItems(context, rowsOf(tops));
  const items = new Map(all.map((item) => [item.id, item]));
  const sections = tops.map(({ name, rows, total }): [SectionName, Section] => [
    name,
    { items: rows.flatMap(({ id }) => items.get(id) ?? []), total, more: total > rows.length },
  ]);
  return { ...(Object.fromEntries(sections) as Record<SectionName, Section>), counts, freshness };
}

import type { Context } from '../context.js';
import { DAY } from '../model/time.js';
import { countVerdicts, flakesBySection, type SectionName, type VerdictCounts } from '../store/queries/overview.js';
import { ingestStatus } from '../store/runs/pending.js';
import { trackerStatus } from '../store/tracker/links.js';
import { type FlakeItem, toFlakeItems } from './flakes.js';

/** `more`: the section holds more than its `items`. */
export type Section = { items: FlakeItem[]; more: boolean };

export type Freshness = {
  ingest: Awaited<ReturnType<typeof ingestStatus>>;
  trackers: Awaited<ReturnType<typeof trackerStatus>>;
};

export type Overview = Record<SectionName, Section> & { counts: VerdictCounts; freshness: Freshness };

const SECTION_LENGTH = 8;

/** Long enough for Monday morning to show the weekend. */
export const NEW_FOR_DAYS = 3;

export async function overview(context: Context, repo?: string): Promise<Overview> {
  const { db } = context;
  const now = context.now();
  const [rows, counts, ingest, trackers] = await Promise.all([
    flakesBySection(db, { repo, newSince: now - NEW_FOR_DAYS * DAY, limit: SECTION_LENGTH + 1 }),
    countVerdicts(db, repo),
    ingestStatus(db, now),
    trackerStatus(db),
  ]);
  const items = new Map((await toFlakeItems(context, Object.values(rows).flat())).map((item) => [item.id, item]));
  const section = (name: SectionName): Section => ({
    items: rows[name].slice(0, SECTION_LENGTH).flatMap(({ id }) => items.get(id) ?? []),
    more: rows[name].length > SECTION_LENGTH,
  });
  return {
    broken: section('broken'),
    new: section('new'),
    recurred: section('recurred'),
    needsBackport: section('needsBackport'),
    worst: section('worst'),
    quiet: section('quiet'),
    counts,
    freshness: { ingest, trackers },
  };
}

import { z } from 'zod';

/** Messages only wake a consumer. Postgres holds the state, so losing or repeating one does no harm. */
export const workSchema = z.discriminatedUnion('kind', [
  // A queue that can takes turns among `share`s, so that one repo's backlog holds up no other.
  z.object({ kind: z.literal('ingest'), runId: z.number(), share: z.string().optional() }),
  z.object({ kind: z.literal('discover'), source: z.string(), beatMs: z.number() }),
  z.object({ kind: z.literal('poll'), source: z.string(), feeds: z.array(z.string()) }),
  z.object({ kind: z.literal('settle'), repo: z.string() }),
  z.object({ kind: z.literal('explain'), repo: z.string() }),
  z.object({ kind: z.literal('prune') }),
]);

export type Work = z.infer<typeof workSchema>;

export type Queue = { send(work: Work[], delayMs?: number): Promise<void> };

export const ingestWork = (runId: number): Work => ({ kind: 'ingest', runId });
export const ingestShare = (share: string, runIds: number[]): Work[] =>
  runIds.map((runId) => ({ kind: 'ingest', runId, share }));
export const settleWork = (repo: string): Work => ({ kind: 'settle', repo: repo.toLowerCase() });

export function inGroupsOf<Item>(size: number, items: Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

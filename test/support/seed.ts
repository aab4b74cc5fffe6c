import { sql } from 'drizzle-orm';
import type { Context } from '../../src/context.js';
import { timestamp } from '../../src/store/sql.js';
import { ingestRun } from '../../src/tasks/ingest.js';
import { acceptRun } from '../../src/tasks/intake.js';
import { testContext } from './context.js';
import { memoryBucket } from './memory-bucket.js';
import { type ProwRun, prowRun, type RunDescription } from './prow-runs.js';

/** Ingests the runs in order, through the real code. It judges nothing. A `running` one stays pending. */
export async function seedRuns(context: Context, descriptions: RunDescription[]) {
  const seeded: (ProwRun & { id: number })[] = [];
  for (const description of descriptions) {
    const run = prowRun(description);
    const bucket = memoryBucket();
    bucket.put(run.objects);
    const { id } = await acceptRun(context, run.url, { again: true });
    const result = await ingestRun(testContext({ ...context, bucket }), id, { forced: true });
    if (result.outcome !== 'ingested' && description.result !== 'running') {
      throw new Error(`${run.path} was not ingested: ${result.reason}`);
    }
    seeded.push({ ...run, id });
  }
  return seeded;
}

/** Records that every job with an ingested run is configured, and was polled without a gap in that time. */
export async function watchJobs({ db }: Pick<Context, 'db'>, since: number, until: number) {
  await db.execute(sql`
    insert into feeds (source, name, repo, listed_since, listed_until)
    select source, jobs.name, repos.name, ${timestamp(since)}, ${timestamp(until)} from jobs join repos on repos.id = repo_id
    on conflict (name, source) do update
    set repo = excluded.repo, listed_since = excluded.listed_since, listed_until = excluded.listed_until`);
}

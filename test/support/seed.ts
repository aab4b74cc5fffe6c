import type { Context } from '../../src/context.js';
import { ingestRun } from '../../src/tasks/ingest.js';
import { acceptRun } from '../../src/tasks/intake.js';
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
    const result = await ingestRun({ ...context, bucket }, id, { forced: true });
    if (result.outcome !== 'ingested' && description.result !== 'running') {
      throw new Error(`${run.path} was not ingested: ${result.reason}`);
    }
    seeded.push({ ...run, id });
  }
  return seeded;
}

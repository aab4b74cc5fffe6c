import { parseConfig } from '../../src/config/config.js';
import { liveThrough } from '../../src/demo/life.js';
import { memoryForge } from '../../src/demo/memory-forge.js';
import { BUCKET, REPO } from '../../src/demo/project.js';
import { sampleHistory } from '../../src/demo/sample-history.js';
import type { Db } from '../../src/store/db.js';
import { testContext } from '../support/context.js';
import { memoryBucket } from '../support/memory-bucket.js';

/** The state in which the demo serves its dashboard, for a history that ends at `end`. */
export async function replayDemo(db: Db, end: number) {
  const { configText, runs } = sampleHistory(end);
  const bucket = memoryBucket();
  bucket.put(runs.flatMap(({ objects }) => objects));
  const context = testContext({ db, bucket, config: parseConfig(configText(`gs://${BUCKET}`)), now: () => end });
  const { tracker, story } = await liveThrough(context, end);
  context.forge = memoryForge(tracker);
  return { ...context, issues: tracker.issues(REPO), story };
}

import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { findRepo, parseConfig } from '../config/config.js';
import type { Logger } from '../model/log.js';
import { type Instant, MINUTE } from '../model/time.js';
import { openInMemory } from '../node/embedded-database.js';
import { startService } from '../node/service.js';
import { sourcesFor } from '../sources/index.js';
import { type Plan, planRepo } from '../tasks/plan.js';
import { liveThrough } from './life.js';
import { memoryBucket } from './memory-bucket.js';
import { memoryForge } from './memory-forge.js';
import type { MemoryIssue } from './memory-repos.js';
import { REPO } from './project.js';
import { type SampleHistory, type SampleRun, sampleHistory } from './sample-history.js';

export type Demo = { url: string; plan: Plan; issues: MemoryIssue[]; story: string[]; close: () => Promise<void> };

/** Writes the sample runs as a local copy of a bucket, with a configuration that reads it. */
export async function writeSample(folder: string): Promise<{ configFile: string; runs: SampleRun[] }> {
  const { runs, configText } = sampleHistory(Date.now());
  const bucket = resolve(folder, 'bucket');
  for (const [path, content] of runs.flatMap((run) => run.objects)) {
    await mkdir(dirname(join(bucket, path)), { recursive: true });
    await writeFile(join(bucket, path), content);
  }
  const configFile = join(folder, 'flakehound.yaml');
  await writeFile(configFile, configText(pathToFileURL(bucket).href));
  return { configFile, runs };
}

/**
 * Starts the real service on the sample that ends at `end`, all in memory and with none of the user's own settings. It
 * has filed into its tracker until 12 hours before the end, and drafts from then on.
 */
export async function startDemo(
  { runs, configText }: SampleHistory,
  end: Instant,
  port: number,
  log: Logger,
): Promise<Demo> {
  // As a local copy, it is shown only on this machine.
  const config = parseConfig(configText('file:///sample'));
  const bucket = memoryBucket(runs.flatMap(({ objects }) => objects));
  const { db, close: closeDatabase } = await openInMemory();
  const opened = { config, env: {}, db, sources: sourcesFor(config, {}, () => bucket), log, now: Date.now };
  const { tracker, story } = await liveThrough(opened, end);
  const context = { ...opened, forge: memoryForge(tracker) };
  const service = await startService(context, { host: '127.0.0.1', port, tickMs: MINUTE });
  const close = (): Promise<void> => service.close().finally(closeDatabase);
  try {
    await service.idle();
    const repo = findRepo(context.config, REPO);
    if (!repo) throw new Error(`the sample's configuration lacks ${REPO}`);
    return { url: service.url, plan: await planRepo(context, repo), issues: tracker.issues(REPO), story, close };
  } catch (error) {
    await close();
    throw error;
  }
}

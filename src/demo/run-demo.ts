import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { findRepo } from '../config/config.js';
import type { Logger } from '../model/log.js';
import { type Instant, MINUTE } from '../model/time.js';
import { loadConfig } from '../node/config-file.js';
import { openContext } from '../node/open-context.js';
import { startService } from '../node/service.js';
import { type Plan, planRepo } from '../tasks/plan.js';
import { liveThrough } from './life.js';
import { memoryForge } from './memory-forge.js';
import type { MemoryIssue } from './memory-repos.js';
import { REPO } from './project.js';
import { type SampleRun, sampleHistory } from './sample-history.js';

export type Sample = { configFile: string; runs: SampleRun[]; end: Instant };
export type Demo = { url: string; plan: Plan; issues: MemoryIssue[]; close: () => Promise<void> };

/** Writes the sample runs as a local copy of a bucket, with a configuration that reads it. */
export async function writeSample(folder: string): Promise<Sample> {
  const end = Date.now();
  const { runs, configText } = sampleHistory(end);
  const bucket = resolve(folder, 'bucket');
  for (const [path, content] of runs.flatMap((run) => run.objects)) {
    await mkdir(dirname(join(bucket, path)), { recursive: true });
    await writeFile(join(bucket, path), content);
  }
  const configFile = join(folder, 'flakehound.yaml');
  await writeFile(configFile, configText(pathToFileURL(bucket).href));
  return { configFile, runs, end };
}

/**
 * Starts the real service on a sample, with its database in `folder` and none of the user's own settings. It has filed
 * into a tracker in memory until 12 hours ago, and drafts from then on.
 */
export async function startDemo(sample: Sample, folder: string, port: number, log: Logger): Promise<Demo> {
  const env = { FLAKEHOUND_DATA: join(folder, 'data') };
  const { context: opened, close: closeDatabase } = await openContext(await loadConfig(sample.configFile), env, log);
  const tracker = await liveThrough(opened, sample.end);
  const context = { ...opened, forge: memoryForge(tracker) };
  const service = await startService(context, { host: '127.0.0.1', port, tickMs: MINUTE });
  const close = (): Promise<void> => service.close().finally(closeDatabase);
  try {
    await service.idle();
    const repo = findRepo(context.config, REPO);
    if (!repo) throw new Error(`the sample's configuration lacks ${REPO}`);
    return { url: service.url, plan: await planRepo(context, repo), issues: tracker.issues(REPO), close };
  } catch (error) {
    await close();
    throw error;
  }
}

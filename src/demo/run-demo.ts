import { createHmac, randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { findRepo } from '../config/config.js';
import type { Logger } from '../model/log.js';
import { MINUTE } from '../model/time.js';
import { loadConfig } from '../node/config-file.js';
import { openContext } from '../node/open-context.js';
import { startService } from '../node/service.js';
import { type Plan, planRepo } from '../tasks/plan.js';
import { REPO } from './project.js';
import { type SampleRun, sampleHistory } from './sample-history.js';

export type Sample = { configFile: string; runs: SampleRun[] };
export type Demo = { url: string; plan: Plan; close: () => Promise<void> };

/** Writes the sample runs as a local copy of a bucket, with a configuration that reads it. */
export async function writeSample(folder: string): Promise<Sample> {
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

/** Does what GitHub does when Prow sets a commit status. The outcome is read from the bucket, whatever `state` says. */
async function deliverStatus(serviceUrl: string, secret: string, run: SampleRun): Promise<void> {
  const body = JSON.stringify({ state: 'success', target_url: run.url, repository: { full_name: REPO } });
  const response = await fetch(`${serviceUrl}/webhooks/github`, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      'x-github-event': 'status',
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    },
    body,
  });
  const answer = await response.text();
  if (response.status !== 202) throw new Error(`the webhook was refused: ${answer}`);
}

/** Starts the real service on a sample, with its database in `folder` and none of the user's own settings. */
export async function startDemo(sample: Sample, folder: string, port: number, log: Logger): Promise<Demo> {
  const secret = randomUUID();
  const env = { FLAKEHOUND_DATA: join(folder, 'data'), GITHUB_WEBHOOK_SECRET: secret };
  const { context, close: closeDatabase } = await openContext(await loadConfig(sample.configFile), env, log);
  const service = await startService(context, { host: '127.0.0.1', port, tickMs: MINUTE });
  const close = (): Promise<void> => service.close().finally(closeDatabase);
  try {
    for (const run of sample.runs) if (run.reportsStatus) await deliverStatus(service.url, secret, run);
    await service.idle();
    const repo = findRepo(context.config, REPO);
    if (!repo) throw new Error(`the sample's configuration lacks ${REPO}`);
    return { url: service.url, plan: await planRepo(context, repo), close };
  } catch (error) {
    await close();
    throw error;
  }
}

import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { serve } from '@hono/node-server';
import { expect, onTestFinished, test } from 'vitest';
import { testApp } from '../support/app.js';
import { REPO } from '../support/context.js';
import { SPEC, useWorld } from '../tasks/tracker/world.js';

const manual = readFileSync(new URL('../../docs/advice.md', import.meta.url), 'utf8');
const recipe = /^## Quarantine\n.*?```sh\n(.*?)```/ms.exec(manual)[1];
const hasTools = spawnSync('bash', ['-c', 'type curl jq']).status === 0;
const world = useWorld();

/** The flag that Ginkgo gets in a job with these variables. */
async function flagIn(env: Record<string, string>) {
  const script = `ginkgo() { printf %s "$1"; }\n${recipe}`;
  const options = { env: { PATH: process.env.PATH, ...env } };
  return (await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', script], options)).stdout;
}

test.runIf(hasTools)(
  'the manual’s recipe skips a quarantined spec on other PRs alone, and nothing without an answer',
  async () => {
    await world.file();
    await world.pass(SPEC, 1);
    world.github.editIssue(REPO, 1, { labels: ['flake/quarantined'] });
    await world.sync();
    const fix = world.github.openIssue(REPO, { body: 'Part of #1', pull: { base: 'main' } });

    let answer = (url: URL) => testApp(world.context).request(url.pathname + url.search);
    const fetch = (request: Request) => answer(new URL(request.url));
    const server = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false });
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const FLAKEHOUND_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const [REPO_OWNER, REPO_NAME] = REPO.split('/');
    const batch = { FLAKEHOUND_URL, REPO_OWNER, REPO_NAME, PULL_BASE_REF: 'main', JOB_NAME: 'pull-widget-e2e' };
    const presubmit = { ...batch, PULL_NUMBER: '900' };
    const NOTHING = '--skip=^$';

    for (const job of [presubmit, batch]) expect(await flagIn(job)).toContain(SPEC.replaceAll(' ', '\\s+'));
    expect(await flagIn({ ...batch, PULL_NUMBER: String(fix.number) })).toBe(NOTHING);
    expect(await flagIn({ FLAKEHOUND_URL, JOB_NAME: 'periodic-widget-e2e' })).toBe(NOTHING);

    for (const [body, status] of [
      ['', 503],
      ['<h1>Sign in</h1>', 200],
      ['{}', 200],
    ] as const) {
      answer = async () => new Response(body, { status });
      expect(await flagIn(presubmit)).toBe(NOTHING);
    }
    await promisify(server.close.bind(server))();
    expect(await flagIn(presubmit)).toBe(NOTHING);
  },
);

import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder, startCli } from '../support/cli.js';
import { until } from '../support/runtimes.js';

test("the demo prints issues, serves the dashboard, ignores the user's settings and leaves nothing behind", async () => {
  const folder = scratchFolder();
  const env = { TMPDIR: folder.path, TSX_DISABLE_CACHE: '1', DATABASE_URL: 'not one', FLAKEHOUND_CONFIG: 'none.yaml' };
  const demo = startCli(['demo'], { env, cwd: folder.path });
  onTestFinished(() => {
    demo.child.kill('SIGKILL');
    folder.remove();
  });

  const url = await until(() => /Dashboard: (\S+)\n/.exec(demo.output.stdout)?.[1], 240_000);
  expect(demo.output.stdout).toContain('Would open');
  expect(demo.output.stdout).toContain('**Which test is flaking?**');
  const { items } = await (await fetch(`${url}/v1/flakes`)).json();
  expect(new Set(items.map(({ verdict }) => verdict))).toEqual(new Set(['broken', 'flaky', 'suspect', 'resolved']));
  expect(items.filter(({ unwatchedSince }) => unwatchedSince)).toEqual([]);
  const { unreported } = await (await fetch(`${url}/v1/audit`)).json();
  expect(unreported).toMatchObject([{ title: 'TestBandwidthLimit' }]);

  demo.child.kill('SIGINT');
  expect((await demo.ended).status).toBe(0);
  expect(readdirSync(folder.path).filter((name) => name.includes('flakehound'))).toEqual([]);
}, 300_000);

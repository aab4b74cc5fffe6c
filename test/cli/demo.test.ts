import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sampleHistory } from '../../src/demo/sample-history.js';
import { posting, readPage } from '../http/pages/reading.js';
import { scratchFolder, startCli } from '../support/cli.js';
import { until } from '../support/runtimes.js';

let folder, demo, url;

beforeAll(async () => {
  folder = scratchFolder();
  const env = { TMPDIR: folder.path, TSX_DISABLE_CACHE: '1', DATABASE_URL: 'not one', FLAKEHOUND_CONFIG: 'none.yaml' };
  demo = startCli(['demo'], { env, cwd: folder.path });
  url = await until(() => /Dashboard: (\S+)\n/.exec(demo.output.stdout)?.[1], 240_000);
});

afterAll(() => {
  demo.child.kill('SIGKILL');
  folder.remove();
});

const get = async (path: string) => (await fetch(`${url}${path}`)).json();
const page = (path: string, init?: RequestInit) => readPage(fetch(`${url}${path}`, init));

test("the demo prints issues, serves the dashboard and ignores the user's settings", async () => {
  expect(demo.output.stdout).toContain('Would open');
  expect(demo.output.stdout).toContain('**Which test is flaking?**');
  const { items } = await get('/v1/flakes');
  expect(new Set(items.map(({ verdict }) => verdict))).toEqual(new Set(['broken', 'flaky', 'suspect', 'resolved']));
});

test('every flake is watched, and those that the audit finds unreported can be filed', async () => {
  expect((await get('/v1/flakes')).items.filter(({ unwatchedSince }) => unwatchedSince !== null)).toEqual([]);
  const { unreported } = await get('/v1/audit');
  expect(unreported).not.toEqual([]);
  for (const { id } of unreported) expect((await page(`/flakes/${id}`)).text).toContain('File this issue');
});

test('each failed log finds the same flakes in the header’s search box as in the large one', async () => {
  const failed = sampleHistory(Date.now()).runs.flatMap(({ objects }) => {
    const file = (name: string) => objects.find(([path]) => path.endsWith(name))?.[1];
    return JSON.parse(file('finished.json')).result === 'FAILURE' ? file('build-log.txt') : [];
  });
  expect(failed.length).toBeGreaterThan(50);
  const flakesIn = async (text: string) =>
    new Set((await page('/search', posting(text))).links.flatMap(({ href }) => href.match(/^\/flakes\/\w+/) ?? []));
  for (const log of failed) {
    const found = await flakesIn(log);
    expect(found.size).toBeGreaterThan(0);
    expect(await flakesIn(log.replaceAll('\n', ' '))).toEqual(found);
  }
});

test('it leaves nothing behind when it is stopped', async () => {
  demo.child.kill('SIGINT');
  expect((await demo.ended).status).toBe(0);
  expect(readdirSync(folder.path).filter((name) => name.includes('flakehound'))).toEqual([]);
});

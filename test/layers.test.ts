import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from './support/cli.js';

const inRepo = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const ADAPTERS = ['../sources/prow/bucket.js', '../../github/client.js', '@octokit/request', '@google-cloud/storage'];
const ABOVE_THE_PORTS = ['tasks', 'tasks/tracker', 'views', 'store', 'issues', 'advice', 'http/pages', 'http/api'];

const REFUSED = [
  ...ABOVE_THE_PORTS.flatMap((folder) => ADAPTERS.map((module) => [folder, module])),
  ['model', '../judge/judge.js'],
  ['judge', '../store/db.js'],
  ['explain', '../context.js'],
  ['extract', 'node:fs/promises'],
  ['store', '../tasks/ingest.js'],
  ['github', '../store/db.js'],
  ['views', '../tasks/ingest.js'],
  ['tasks', 'drizzle-orm'],
  ['http', '../node/database.js'],
];
const ALLOWED = [
  ['tasks', '../store/db.js'],
  ['tasks/doctor', '../../github/client.js'],
  ['http/webhooks', '../../sources/prow/events.js'],
  ['cli', '../sources/prow/bucket.js'],
];

test('the linter refuses exactly the imports that cross a layer', () => {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const { vcs: _, ...settings } = JSON.parse(readFileSync(inRepo('biome.json'), 'utf8'));
  writeFileSync(join(folder.path, 'biome.json'), JSON.stringify(settings));
  const cases = [...REFUSED, ...ALLOWED];
  const fileOf = (index: number) => `src/${cases[index][0]}/case-${index}.ts`;
  for (const [index, [, module]] of cases.entries()) {
    mkdirSync(dirname(join(folder.path, fileOf(index))), { recursive: true });
    writeFileSync(join(folder.path, fileOf(index)), `import { it } from '${module}';\n\nexport const used = it;\n`);
  }
  const flags = ['--reporter=github', '--max-diagnostics=none'];
  const lint = spawnSync(inRepo('node_modules/.bin/biome'), ['lint', ...flags], { cwd: folder.path, encoding: 'utf8' });
  const errors = lint.stdout.split('\n').filter((line) => /^::error.*noRestrictedImports/.test(line));
  expect(cases.filter((_, index) => errors.some((line) => line.includes(fileOf(index))))).toEqual(REFUSED);
});

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { runCli, scratchFolder } from '../support/cli.js';
import { configText, REPO } from '../support/context.js';

const folder = scratchFolder();
afterAll(folder.remove);

function file(name: string, text: string) {
  writeFileSync(join(folder.path, name), text);
  return join(folder.path, name);
}

const row = (id: string | number, name: string, message: string) => JSON.stringify({ id, repo: REPO, name, message });

test('groups rows as Windows saves them, and finds their issues and rules', async () => {
  const issues = file(
    'issues.json',
    `\ufeff${JSON.stringify([{ number: 4, title: 'Flaky TestAdd', body: '', state: 'OPEN' }])}`,
  );
  const config = file(
    'rules.yaml',
    configText({
      rules: [
        { name: 'Old', ignore: true },
        { name: 'Clear', issue: 9 },
      ],
    }),
  );
  const rows = [
    row('a', 'TestAdd', 'got 1\u2028'),
    '',
    row(2, 'TestAdd', 'got 2'),
    row('c', 'TestClear', ''),
    row('d', 'TestOld', ''),
  ];
  const { status, stdout } = await runCli(['group', '--issues', issues, '--config', config], {
    input: `\ufeff${rows.join('\r\n')}`,
  });
  const results = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(status).toBe(0);
  expect(results).toEqual([
    { id: 'a', group: results[1].group, issue: 4 },
    { id: 2, group: expect.any(String), issue: 4 },
    { id: 'c', group: expect.any(String), issue: 9 },
    { id: 'd', group: null, issue: null },
  ]);
});

test('reports each bad line with its number, and prints no groups', async () => {
  const input = [row('a', 'TestAdd', ''), '{"id":', '{"id":"c","message":5}', '{"name":"x"}', '{"id":"e"}'].join('\n');
  const { status, stdout, stderr } = await runCli(['group'], { input });
  expect([status, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(/line 2: not JSON.*\n.*line 3: message: .*\n.*line 4: id: .*\n.*line 5: it has neither/);
});

test('says what an issues file must hold', async () => {
  const { status, stderr } = await runCli(['group', '--issues', file('bad.json', '[{"number":1,"title":"t"}]')]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/bad\.json must hold what "gh issue list --json number,title,body,state" prints.*\[0\]\.body/);
});

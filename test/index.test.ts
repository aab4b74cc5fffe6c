import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { extract } from '../src/index.js';

function importsFrom(file: URL, found = new Set<string>()) {
  for (const [, name] of readFileSync(file, 'utf8').matchAll(/^(?:import|export) (?!type)[^;']*'([^']+)';/gm)) {
    const next = name.startsWith('.') ? new URL(name.replace(/\.js$/, '.ts'), file) : null;
    if (found.has(next?.href ?? name)) continue;
    found.add(next?.href ?? name);
    if (next) importsFrom(next, found);
  }
  return found;
}

test('the package exports extract', async () => {
  const log = '--- FAIL: TestSpin (0.00s)\n    spin_test.go:7: no spin\nFAIL\nFAIL\texample.org/widget\t0.01s\n';
  expect((await extract(log)).failures).toMatchObject([
    { name: 'TestSpin', message: expect.stringContaining('no spin') },
  ]);
});

test('importing the package loads no database, SDK or server', () => {
  const loaded = [...importsFrom(new URL('../src/index.ts', import.meta.url))];
  expect(loaded.some((name) => name.endsWith('/src/extract/index.ts'))).toBe(true);
  expect(
    loaded.filter((name) => /drizzle|pglite|^pg$|neon|^@?google|octokit|hono|\/src\/(store|tasks|http)\//.test(name)),
  ).toEqual([]);
});

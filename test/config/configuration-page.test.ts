import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/config.js';
import { readEnvironment } from '../../src/config/environment.js';

const page = readFileSync(new URL('../../docs/configuration.md', import.meta.url), 'utf8');
const documented = [...page.matchAll(/^\| `([\w.]+)` +\|/gm)].map(([, name]) => name);
const example = /```yaml\n(.*?)```/s.exec(page)[1];

const keysOf = (value, path = []) =>
  typeof value === 'object' && !Array.isArray(value)
    ? Object.entries(value).flatMap(([key, inner]) => keysOf(inner, [...path, key]))
    : [path.join('.')];

test('the page’s example is valid, and every key that it gets has a row', () => {
  const config = parseConfig(example);
  const { quarantineRules: _takenFromRules, ...repo } = config.repos[0];
  expect(documented).toEqual(expect.arrayContaining([...keysOf(config), ...keysOf(repo)]));
});

test('every variable that is read has a row', () => {
  const everything = new Proxy({}, { get: () => 'set' });
  expect(documented).toEqual(expect.arrayContaining(Object.keys(readEnvironment(everything))));
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileIssueUrl } from '../../../src/http/pages/file-link.js';

const bodyOf = (url: string) => new URL(url).searchParams.get('body') ?? '';
const linkTo = (body: string) => fileIssueUrl('a/b', { title: 'Flaky: a & b', body }, '/kind flake');

test('a short draft is filled in whole, without what only our own issues say', () => {
  const url = linkTo(
    '<!-- flakehound:flake=1 -->\n**Test**:\n\n```text\n<!-- kept -->\n```\n\n<sub>Kept current.</sub>',
  );
  expect(url).toMatch(/^https:\/\/github.com\/a\/b\/issues\/new\?title=Flaky%3A\+a\+%26\+b&/);
  expect(bodyOf(url)).toBe('**Test**:\n\n```text\n<!-- kept -->\n```\n\n/kind flake');
});

test("a long draft loses its table's last rows before its message", () => {
  const rows = Array.from({ length: 30 }, (_, index) => `| run ${index} | ${'x'.repeat(400)} |`);
  const body = bodyOf(
    linkTo(['| Run | Why |', '| --- | --- |', ...rows, '', '```text', 'the error', '```'].join('\n')),
  );
  expect(body).toMatch(/run 0 .*the error\n```\n\n\/kind flake$/s);
  expect(body).not.toContain('run 29');
});

test('any draft fits the limit, and no fence is left open', () => {
  const line = fc.stringMatching(/^[a-zé|@ ]{0,300}$/, { size: 'max' });
  const fenced = fc.array(line).map((lines) => ['````text', '```', ...lines, '````'].join('\n'));
  fc.assert(
    fc.property(fc.array(fc.oneof(line, fenced), { maxLength: 40, size: 'max' }), (blocks) => {
      const url = linkTo(blocks.join('\n'));
      expect(url.length).toBeLessThan(8000);
      expect(bodyOf(url).match(/^````text$/gm)?.length).toBe(bodyOf(url).match(/^````$/gm)?.length);
    }),
    { seed: 1, numRuns: 30 },
  );
});

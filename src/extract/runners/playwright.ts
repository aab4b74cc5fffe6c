import { type Runner, under } from './runner.js';

const TEST = /(?<variant>(?:\[.{1,200}?\] › )?(?<suite>[^\s:›][^:›]*):\d+:\d+) › (?<name>.+?)/.source;
const RULED = /(?: [─=]+)?$/.source;
const TIME = /(?: \([\d.]+(?:ms|[smh])\))?$/.source;
const line = (pattern: string): RegExp => new RegExp(`^${pattern}`);

export const playwright: Runner = {
  name: 'Playwright',
  signs: [
    { line: /^Running \d+ tests? using \d+ workers?/, is: 'start' },
    { line: line(`\\d+\\) (?<text>${TEST}${RULED})`), is: 'reported', text: 'below' },
  ],
  rules: [
    { line: line(`\\d+ (?:failed|flaky|interrupted|skipped|did not run|passed)${TIME}`), is: 'count' },
    { line: line(`(?:✓|ok) +\\d+ ${TEST} \\(retry #(?<retry>\\d+)\\)${TIME}`), is: 'flaked' },
    { line: line(`(?:✓|ok) +\\d+ ${TEST}${TIME}`), is: 'passed' },
    // A test that is expected to fail gets a cross too, and so does one that will be retried.
    {
      line: line(`(?:[✘x-] +\\d+|\\[\\d+/\\d+\\](?: \\(retries\\))?) ${TEST}(?: \\(retry #\\d+\\))?${TIME}`),
      is: 'mentioned',
    },
    { line: line(TEST + RULED), is: 'failed', when: under(/^\d+ failed/) },
    { line: line(TEST + RULED), is: 'flaked', when: under(/^\d+ flaky/) },
    { line: line(TEST + RULED), is: 'interrupted', when: under(/^\d+ interrupted/) },
    { line: /^(?:Slow test file: |::(?:error|warning|notice) )/, is: 'end' },
  ],
  stepSeparator: ' › ',
  countsFlakesApart: true,
};

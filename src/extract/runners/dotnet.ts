import { type Runner, type TestTitle, under } from './runner.js';

const line = (verdict: string): RegExp =>
  new RegExp(`^${verdict} (?<name>.+) \\[(?:< )?\\d+ (?:ms|[smh])(?: \\d+ \\w+)?\\]$`);

/** xUnit puts the class before the method, and MSTest and NUnit do not. */
function testOf(title: string): TestTitle {
  const [, suite = null, name = title] = /^([\w.+`]+)\.(\w+(?: ?[(<].*)?)$/.exec(title) ?? [];
  return { name, suite };
}

export const dotnet: Runner = {
  name: 'dotnet test',
  signs: [
    { line: /^(?:Test run for|Running tests from) .*\.dll ?\(/, is: 'section' },
    { line: line('Failed'), is: 'failed', text: 'below' },
    { line: /^(?:Passed|Failed|Skipped)! +- (?<counts>Failed: +\d+, Passed: +\d+, Skipped: +\d+)/, is: 'tally' },
    { line: /^(?<counts>Test run summary): \w+!/, is: 'tally' },
    { line: /^Test Run (?:Successful|Failed)\.$/, is: 'end' },
  ],
  rules: [
    { line: line('Passed'), is: 'passed' },
    { line: /^Failed (?<name>[\w.+]+(?: ?\(.*\))?)$/, is: 'failed', text: 'below', when: ({ indent }) => indent === 2 },
    { line: /^Skipped (?<name>[\w.+]+(?: ?\(.*\))?)(?: \[.*\])?$/, is: 'skipped', when: ({ indent }) => indent === 2 },
    { line: /^failed (?<name>[\w.+]+(?: ?\(.*\))?) \((?:\d+(?:ms|[smh]) ?)+\)$/, is: 'failed', text: 'below' },
    { line: /^(?:Error Message:|Stack Trace:|from \S+\.dll \(.*\))$/, is: 'noise' },
    {
      line: /^(?:(?:Standard (?:Output|Error)|TestContext) Messages:$|Debug Trace:$|\[xUnit\.net |Results File: )/,
      is: 'end',
    },
    { line: /^Total tests: \d+$/, is: 'tally' },
    {
      line: /^(?:total|passed|succeeded|failed|skipped): \d+$/i,
      is: 'count',
      when: under(/^Test run summary|: \d+$/),
    },
  ],
  testOf,
};

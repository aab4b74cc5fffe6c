import type { Runner } from './runner.js';

const FAILED = 'FAIL|FAIL \\+ LEAK|FL\\+LK|LEAK-FAIL|LKFAIL|XFAIL|TIMEOUT|TMT|ABORT|ABRT|SEGV|KILL|BUS|ILL|SIG ?\\w+';
const TEST = / \[ *(?<seconds>[\d.]+)s\] (?:\([\d/ ─]+\) +)?(?<suite>\S+) +(?<name>.+)/.source;
const line = (status: string): RegExp => new RegExp(`^${status}${TEST}`);

export const nextest: Runner = {
  name: 'nextest',
  signs: [
    { line: /^Starting \d+ tests? across \d+ binar/, is: 'start' },
    { line: line(`(?:TRY (?<attempt>\\d+) )?(?:${FAILED})`), is: 'failed', text: 'below' },
    { line: line('(?:TRY|FLAKY) (?<attempt>\\d+)(?: PASS| LEAK|/\\d+)'), is: 'flaked' },
    { line: line('(?:PASS|LEAK)'), is: 'passed' },
    { line: /^Summary \[ *[\d.]+s\] [\d/]+ tests? run: (?<counts>.+)/, is: 'tally' },
  ],
  rules: [
    // Each test runs in a cargo test of its own.
    {
      line: /^(?:running 1 test|test \S+ .*\.\.\.(?: ok| FAILED)?|test result: .*|---- \S+ stdout ----)$/,
      is: 'noise',
    },
    {
      line: /^(?:(?:stdout|stderr|output) ─+|[-─]+ (?:TRY \d+ )?STD(?:OUT|ERR): .*|failures:|(?:\w+::)+\w+)$/,
      is: 'noise',
    },
    {
      line: /^(?:.{0,20}(?:SLOW|START|RETRY|DELAY|SKIP|TERMINATING|TRMNTG).{0,10} \[.{9}\]|[─-]{12}$|Cancell?ing |error: test run failed|warning: \d)/,
      is: 'end',
    },
  ],
};

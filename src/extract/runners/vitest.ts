import { type Runner, under } from './runner.js';

const FILE =
  /(?:(?<variant>[^\s>]{1,100}(?: [^\s>]{1,100}){0,3}) {1,3})??(?<suite>[^\s>]+\.(?:[cm]?[jt]sx?|vue|svelte))(?::\d+){0,2}/
    .source;
const NOTES = /(?: \d+ms| \(repeat x\d+\)| \d+ MB heap used)*/.source;
const RETRIED = `${NOTES} \\(retry x(?<retry>\\d+)\\)${NOTES}$`;
const line = (pattern: string): RegExp => new RegExp(`^${pattern}`);

export const vitest: Runner = {
  name: 'Vitest',
  signs: [
    { line: /^RUN {2}v\d+\.\d+\.\d/, is: 'start' },
    { line: line(`FAIL +${FILE} (?:> (?<name>.+)|\\[ \\S+ \\])$`), is: 'failed', text: 'shared' },
    { line: /^Tests {2}(?<counts>\d+ [a-z].*) \(\d+\)$/, is: 'tally' },
  ],
  rules: [
    { line: /^⎯+ Failed (?:Suites|Tests) \d+ ⎯+$/, is: 'section' },
    { line: /^(?<counts>Tests {2}no tests$|No test files found)/, is: 'tally' },
    { line: line(`FAIL +${FILE} > (?<name>.+)$`), is: 'failed', text: 'shared', isExtra: true, when: under(/Suites/) },
    { line: /^FAIL +(?:.{1,100} )?(?<suite>\S+) \[ (?<name>\S+) \]$/, is: 'failed', text: 'shared', isExtra: true },
    { line: /^⎯+ (?:Unhandled Rejection|Uncaught Exception|Unhandled Error) ⎯+$/, is: 'error' },
    { line: /^(?:⎯{4}|Test Files {2}|This error originated in |::error )/, is: 'end' },
    { line: line(`✓ +${FILE} > (?<name>.+?)${RETRIED}`), is: 'flaked' },
    { line: line(`× +${FILE} > (?<name>.+?)${RETRIED}`), is: 'mentioned' },
    { line: line(`✓ +${FILE} > (?<name>.+?)${NOTES}$`), is: 'passed' },
    { line: line(`[✓❯] +${FILE} +\\(\\d+ tests?`), is: 'section' },
    // A line that stands further in leaves out the titles of its suites.
    { line: line(`✓ (?<name>.+?)${RETRIED}`), is: 'flaked', when: ({ indent }) => indent === 3 },
  ],
};

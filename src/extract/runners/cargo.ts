import { type Runner, under } from './runner.js';

const TEST = /test (?<name>\S+|\S+ - .*\(line \d+\))(?: - should panic| - compile(?: fail)?)? \.\.\./.source;
const line = (rest: string): RegExp => new RegExp(`^${TEST}${rest}`);

export const cargo: Runner = {
  name: 'cargo test',
  signs: [
    { line: /^running \d+ tests?$/, is: 'start' },
    { line: /^Doc-tests \w+$/, is: 'section' },
    { line: /^---- (?<name>.+) stdout ----$/, is: 'reported', text: 'below' },
    { line: /^test result: (?:ok|FAILED)\. (?<counts>\d+ passed; \d+ failed; \d+ ignored);/, is: 'tally' },
  ],
  rules: [
    { line: line(' ok(?: <[\\d.]+s>)?$'), is: 'passed' },
    { line: line(' FAILED(?: <[\\d.]+s>)?$'), is: 'failed' },
    { line: line(' ignored'), is: 'skipped' },
    { line: /^(?:failures|successes):$/, is: 'section' },
    {
      line: /^(?<name>\S.*)/,
      is: 'failed',
      when: (at) => at.section === 'failures:' && at.indent === 4 && !at.isInText,
    },
    // With `--nocapture` a panic is printed at once, and on one thread it parts a test's name from its verdict.
    { line: line('(?: (?<text>(?!bench:).*))?$'), is: 'cut-off', text: 'below' },
    { line: /^ok$/, is: 'passed', when: under(/^running/) },
    { line: /^FAILED$/, is: 'failed', when: under(/^running/) },
    {
      line: /^(?<text>thread '(?!main')(?<name>\S+)'(?: \(\d+\))? panicked at .*)/,
      is: 'mentioned',
      text: 'below',
      when: under(/^running/),
    },
  ],
};

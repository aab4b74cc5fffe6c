import { type Runner, under } from './runner.js';

const TEST = /(?<name>\w+) \((?<suite>[\w.]+)\)/.source;
const line = (pattern: string): RegExp => new RegExp(`^${pattern}`);

export const unittest: Runner = {
  name: 'unittest',
  signs: [
    {
      line: line(
        `(?:FAIL|ERROR|UNEXPECTED SUCCESS): (?=test|setUp|tearDown|runTest|\\w+ \\(unittest\\.)${TEST}(?: [[(].*)?$`,
      ),
      is: 'failed',
    },
    { line: line(`(?=test)${TEST} \\.\\.\\. ok$`), is: 'passed' },
    { line: line(`(?=test)${TEST} \\.\\.\\. skipped `), is: 'skipped' },
    { line: /^(?<counts>Ran \d+ tests?) in [\d.]+s$/, is: 'tally' },
  ],
  rules: [
    { line: /^-{70}$/, is: 'mentioned', text: 'below' },
    { line: /^={70}$|^Std(?:out|err):$/, is: 'end' },
    { line: /^(?:OK|FAILED) \(.*\)$/, is: 'count', when: under(/^Ran /) },
  ],
  // Since Python 3.11 the class is followed by the method again.
  testOf: (name, suite) => ({ name, suite: suite?.endsWith(`.${name}`) ? suite.slice(0, -name.length - 1) : suite }),
};

import { type Runner, under } from './runner.js';

const FILE = /(?:\S.{0,100} )?(?<suite>\S+\.(?:[cm]?[jt]sx?|vue))(?: \(.*\))?$/.source;

export const jest: Runner = {
  name: 'Jest',
  signs: [
    { line: new RegExp(`^PASS +(?!\\[)${FILE}`), is: 'progress' },
    { line: new RegExp(`^(?:FAIL +|::group::Errors thrown in )(?!\\[|.* > )${FILE}`), is: 'section' },
    { line: /^● (?<name>.+ › .+)/, is: 'failed', text: 'below' },
    { line: /^LOGGING RETRY ERRORS +(?<name>.+)/, is: 'retried' },
    { line: /^Tests: {2,}(?<counts>(?:\d+ \w+, )*\d+ total)$/, is: 'tally' },
  ],
  rules: [
    { line: /^● Test suite failed to run$/, is: 'error' },
    { line: /^● (?: |Console$|process\.exit called|\w+ (?:Warning|Error):$)/, is: 'end' },
    { line: /^● (?<name>.+)/, is: 'failed', text: 'below', when: under(/^(?:FAIL|::group::)/) },
    { line: /^RETRY (?<retry>\d+)$/, is: 'mentioned', text: 'below' },
    {
      line: /^(?:Test Suites: |Summary of all failing tests$|Snapshot Summary$|› \d+ snapshot|::endgroup::)/,
      is: 'end',
    },
  ],
  // jest-junit joins the titles with spaces, and does not name the file.
  testOf: (name) => ({ name: name.replaceAll(' › ', ' '), suite: null }),
  // The console leaves out the class of a plain `Error`.
  textOf: (text) => text.replace(/^\s*(?=\S)(?!\w*(?:Error|Exception)\b)/, '$&Error: '),
};

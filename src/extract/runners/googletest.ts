import type { Runner } from './runner.js';

const TEST = /(?<suite>[\w/]+)\.(?<name>[\w/]+)(?:, where .*?)?(?: \((?<ms>\d+) ms\))?$/.source;
const line = (verdict: string): RegExp => new RegExp(`^\\[ +${verdict} +\\] ${TEST}`);
/** A verdict may follow output that has no line end. */
const trailing = (verdict: string): RegExp => new RegExp(`\\[ +${verdict} +\\] ${TEST}`);

export const googletest: Runner = {
  name: 'GoogleTest',
  signs: [
    { line: /^\[={10}\] Running \d+ tests? from /, is: 'start' },
    { line: line('RUN'), is: 'cut-off', text: 'below' },
    { line: line('FAILED'), is: 'failed' },
    { line: /^\[={10}\] (?<counts>\d+ tests?) from \d+ test \w+ ran\./, is: 'tally' },
    // CTest and Bazel show a program's output only if it fails, so this is all that tells of a green run.
    {
      line: /^(?<counts>100%|Executed) (?:tests passed|\d+ out of \d+ tests?: \d+ tests? pass(?:es)?\.$)/,
      is: 'tally',
    },
  ],
  hint: /^Running main\(\) from \S*g(?:test|mock)_main/,
  rules: [
    { line: trailing('OK'), is: 'passed' },
    { line: trailing('FAILED'), is: 'failed' },
    { line: trailing('SKIPPED'), is: 'skipped' },
    { line: /^(?<counts>\[ +(?:PASSED|FAILED|SKIPPED) +\] \d+) tests?\b/, is: 'count' },
    // `--gtest_brief` does not announce a test.
    { line: /^(?<text>.*: Failure)$/, is: 'mentioned', text: 'before', when: ({ isInText }) => !isInText },
  ],
};

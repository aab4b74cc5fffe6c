import type { Runner, TestTitle } from './runner.js';

const line = (verdict: string): RegExp => new RegExp(`^(?<name>\\S.* > .+) ${verdict}$`);

/** `CartTest > WhenEmpty > pays(int) > [1] 0`. JUnit has the last part as the name, and no method in the class. */
function testOf(title: string): TestTitle {
  const parts = title.replace(/^Gradle Test Run \S+ > Gradle Test Executor \d+ > /, '').split(' > ');
  const classes = parts.slice(0, -1).filter((part) => !part.endsWith(')'));
  // A display name does not tell its class.
  const suite = classes.every((part) => /^[\w.$]+$/.test(part)) ? classes.join('$') : null;
  return { name: parts.at(-1) ?? title, suite: suite || null, variant: title };
}

export const gradle: Runner = {
  name: 'Gradle',
  signs: [
    {
      line: /^(?:> )?Task \S*:(?:test(?:\w+Test)?|(?!compile|lint|spotbugs|checkstyle|pmd|generate|process|pre)\w+Test)(?: FAILED| FROM-CACHE| UP-TO-DATE)?$/,
      is: 'progress',
    },
    { line: /^(?<name>(?:[\w.$]+|Gradle Test Run \S+) > .+) FAILED$/, is: 'failed', text: 'below' },
    { line: /^\d+ tests? completed, \d+ failed(?:, \d+ skipped)?$/, is: 'tally' },
  ],
  rules: [
    { line: line('FAILED'), is: 'failed', text: 'below' },
    { line: line('PASSED(?: \\(.{1,20}\\))?'), is: 'passed' },
    { line: line('SKIPPED'), is: 'skipped' },
    // It counts its tests only if one has failed.
    { line: /^(?<counts>BUILD) (?:SUCCESSFUL|FAILED)\b/, is: 'tally' },
    { line: /^(?!\d+ tests? completed)/, is: 'end', when: ({ indent, isInText }) => indent === 0 && isInText },
  ],
  testOf,
  textOf: (text) => text.replace(/^ {1,200}Caused by: ?(?:\n {1,200})?/gm, 'Caused by: '),
  listsRetries: true,
};

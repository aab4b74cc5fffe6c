import type { Runner, TestTitle } from './runner.js';

const HOOK = /"(before|after) (?:each|all)" hook(?:: .*?)? for "(.*)"$/s;

/** Mocha reports a hook that fails like a test. It is the failure of the test that it ran for. */
export function withoutMochaHook(title: string): TestTitle {
  const hook = title.includes('" hook') ? HOOK.exec(title) : null;
  return hook ? { name: title.slice(0, hook.index) + hook[2], isExtra: hook[1] === 'after' } : { name: title };
}

export const mocha: Runner = {
  name: 'Mocha',
  signs: [{ line: /^\d+ passing \(\d+(?:ms|[smh])\)$/, is: 'tally' }],
  rules: [
    { line: /^\d+ (?:pending|failing)$/, is: 'count' },
    {
      line: /^(?<ordinal>\d+)\) (?<name>.+)/,
      is: 'failed',
      text: 'below',
      // A message may hold a numbered list, and the next run numbers its failures as they happen.
      when: ({ section, reports, indent }, { ordinal }) =>
        indent > 0 &&
        section.endsWith('failing') &&
        Number(ordinal) === reports + 1 &&
        reports < Number.parseInt(section, 10),
      wrapsAt: 7,
    },
  ],
  testOf: (name) => withoutMochaHook(name.replace(/:$/, '')),
};

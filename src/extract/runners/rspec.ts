import { type Runner, under } from './runner.js';

export const rspec: Runner = {
  name: 'RSpec',
  signs: [
    { line: /^Failure\/Error:/, is: 'text' },
    { line: /^Finished in .* \(files took .* to load\)$/, is: 'section' },
    { line: /^rspec '?\.\/\S+ # (?<name>.+)/, is: 'failed' },
    { line: /^An error occurred (?:while loading (?<suite>\S+)\.|in an? `.*` hook\.)$/, is: 'error' },
  ],
  hint: /^Failures:$/,
  rules: [
    { line: /^(?:Failures:$|Pending: \()/, is: 'section' },
    {
      line: /^(?<ordinal>\d+)\) (?<name>.+?)(?: FIXED)?$/,
      is: 'failed',
      text: 'below',
      when: ({ section, reports }, { ordinal }) => section === 'Failures:' && Number(ordinal) === reports + 1,
    },
    // parallel_tests adds up the tallies in a line of the same form.
    { line: /^(?<counts>\d+ examples?, \d+ failures?(?:, \d+ pending)?)/, is: 'tally', when: under(/^Finished/) },
    { line: /^(?:Top \d+ slowest |Deprecation Warnings:$|No examples found\.$)/, is: 'end' },
  ],
};

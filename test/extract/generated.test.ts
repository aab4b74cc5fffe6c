import { basename } from 'node:path';
import { describe, expect, test } from 'vitest';
import { extractText, mergeResults } from '../../src/extract/index.js';
import { cases, fingerprintsOf, flat, names, readFiles, sample } from './samples.js';

function expectAnswers({ failures }, answers) {
  expect(names(failures).sort()).toEqual(answers.map(({ name }) => flat(name)).sort());
  for (const { name, status, location, message_has, labels } of answers) {
    const found = failures.find((failure) => failure.name === flat(name));
    expect(found.status).toBe(status);
    if (location) expect(location).toContain(basename(found.location));
    if (message_has) expect(flat(found.message)).toContain(flat(message_has));
    if (labels) expect(found.labels.toSorted()).toEqual(labels.toSorted());
  }
}

describe.each(cases)('$name', ({ name, inputs, failures }) => {
  const answersFor = (input) => failures.filter(({ only_in }) => only_in?.includes(input) ?? true);

  test.each(inputs)('%s gives the known answers', (input) => {
    expectAnswers(extractText(sample(`${name}/${input}`)), answersFor(input));
  });

  const pastes = [
    ['on one line', (log) => log.replace(/\s+/g, ' ')],
    ['without its indentation', (log) => log.replace(/^[ \t]+/gm, '')],
    ['indented as a Markdown block', (log) => log.replace(/^/gm, '    ')],
    ['from a web page', (log) => log.replaceAll(' ', '\u00a0').replace(/\r?\n/g, '  \n')],
    ['without blank lines', (log) => log.replace(/\n+/g, '\n')],
    ['in an issue', (log) => `It failed again:\n\n\`\`\`shell\n${log}\n\`\`\`\n/kind flake\n`],
  ];

  test.each(name.endsWith('-ts') ? pastes.slice(-1) : pastes)('so does the log pasted %s', (_, paste) => {
    expectAnswers(extractText(paste(sample(`${name}/build-log.txt`))), answersFor('build-log.txt'));
  });

  test('the log gives the same fingerprints once its line ends have become spaces', () => {
    const log = sample(`${name}/build-log.txt`);
    expect(fingerprintsOf(log.replace(/\r?\n/g, ' '))).toEqual(fingerprintsOf(log));
  });

  if (inputs.length === 1) return;

  test('its files agree, and merge in any order with nothing counted twice', async () => {
    const files = await readFiles(Object.fromEntries(inputs.map((input) => [input, sample(`${name}/${input}`)])));
    const merged = mergeResults(files);
    expect(mergeResults(files.toReversed())).toEqual(merged);
    const log = mergeResults(files.filter((file) => file.format === 'log'));
    expect(merged.counts).toEqual(log.counts);
    expect(names(merged.failures)).toEqual(names(log.failures));
    for (const alone of files.map((file) => mergeResults([file]))) {
      expect(names(merged.passed)).toEqual(expect.arrayContaining(names(alone.passed)));
      for (const { name: spec, message, location } of alone.failures.filter((failure) => failure.message !== '')) {
        expect(merged.failures.find((failure) => failure.name === spec)).toMatchObject({ message, location });
      }
    }
  });
});

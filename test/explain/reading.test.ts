import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stampOf } from '../../src/explain/formats/index.js';
import { extractText } from '../../src/extract/index.js';
import { KUBELET, MANAGER, NS, OTHER_NS, podLog, specLogs, UID } from '../support/spec-logs.js';
import { bytesOf, explained } from './explained.js';

const { spec, said, added, deleted, exited, status, kubelet } = specLogs();
const LOG = podLog(MANAGER);
const LATE = [added(1), status(3, 'Running'), exited(38, 0), deleted(40.5), status(45, 'Succeeded')];

test.each([
  ['CRI', '2025-12-31T23:59:58.25Z stderr F plain'],
  ['klog', 'I1231 23:59:58.250000       1 main.go:1] x'],
  ['the journal, by the finer time inside it', 'Dec 31 23:59:58 node kubelet[2]: I1231 23:59:58.250000 2 a.go:1] x'],
  ['containerd', 'Dec 31 23:59:58 node containerd[2]: time="2025-12-31T23:59:58.250000001Z" level=info'],
  ["zap's console, indented and in another zone", '  2026-01-01T01:59:58.25+0200\tINFO\tx'],
  ["zap's JSON", '{"level":"info","ts":"2025-12-31T23:59:58.25Z"}'],
  ["zap's JSON in seconds", '{"level":"info","ts":1767225598.25}'],
  ["klog's JSON", '{"ts":1767225598250.4487,"v":1}'],
])('%s is put on one clock, across New Year', (_, line) => {
  expect(stampOf(line, Date.parse('2026-01-01T00:10:00Z'))?.time).toBe(Date.parse('2025-12-31T23:59:58.250Z'));
});

test("it finds the spec's objects, its window and what ran before it", async () => {
  const before = spec({ name: 'Widget queue should start', namespace: OTHER_NS, from: -9, to: -1, message: null });
  expect(extractText(spec()).failures[0].namespace).toBe(NS);
  expect(await explained({ 'build-log.txt': [before, spec()], [KUBELET]: LATE })).toMatchObject({
    namespaces: [NS],
    pods: [{ name: 'spinner', uid: UID, node: 'worker' }],
    window: { from: Date.parse('2026-03-04T10:00:00Z'), to: Date.parse('2026-03-04T10:00:40Z') },
    predecessor: 'Widget queue should start',
    notes: [],
  });
});

test('a timeline merges rotated logs, keeps its marks and stays within 80 lines', async () => {
  const chatter = Array.from({ length: 3000 }, (_, at) => said(at / 100, 'Widget update event', `w${at % 300}`));
  const { timeline } = await explained({
    [`${LOG}.20260304-100030.gz`]: gzipSync(bytesOf(chatter)),
    [LOG]: [said(40.2, 'Widget delete event', 'w1')],
    [KUBELET]: LATE,
  });
  expect(timeline).toHaveLength(80);
  expect(timeline.map(({ time }) => time)).toEqual(timeline.map(({ time }) => time).sort());
  expect(timeline.flatMap(({ mark }) => (mark && mark !== 'finding' ? mark : []))).toEqual([
    'step',
    'step',
    'failure',
    'clean-up',
  ]);
  expect(new Set(timeline.map(({ file }) => file)).size).toBe(4);
});

test('it opens no kubeconfig and no copy of a log, and masks what it quotes', async () => {
  const opened: string[] = [];
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const result = await explained(
    {
      [KUBELET]: [added(1), kubelet(2, `"Error syncing pod" err="ErrImagePull with ${token}" pod="${NS}/spinner"`)],
      [LOG]: [said(2, 'Login', 'a', NS, ', "password": "hunter2hunter2"')],
      'artifacts/kubeconfig-kind.log': 'secret',
      'artifacts/worker/journal.log': LATE,
      [`artifacts/worker/containers/manager_widget-system_main-${'ab'.repeat(32)}.log`]: 'copy',
    },
    { open: (name) => opened.push(name) },
  );
  expect(opened).toEqual(['build-log.txt', LOG, KUBELET]);
  expect(result.findings[0].text).toContain('ErrImagePull with …');
  expect(JSON.stringify(result)).not.toMatch(/ghp_|hunter2/);
});

test('a missing, cut, binary or huge log gives a note, and the others are still read', async () => {
  const { notes, findings, bytesRead } = await explained(
    {
      [KUBELET]: LATE,
      'artifacts/binary.log': new Uint8Array(100),
      'artifacts/cut.log.gz': gzipSync(bytesOf(LATE)).subarray(0, 60),
      'artifacts/gone.log': 'x',
      'artifacts/huge.log': 'x'.repeat(20_000),
    },
    { budget: 10_000, open: (name) => name.includes('gone') && expect.fail('no route') },
  );
  expect(notes).toEqual([
    'The budget left 1 log unread: artifacts/huge.log.',
    'artifacts/binary.log was not read in full: it is not text.',
    'artifacts/cut.log.gz is gzip data that is cut off or damaged.',
    'artifacts/gone.log was not read in full: no route.',
  ]);
  expect([findings[0].kind, bytesRead < 10_000]).toEqual(['late', true]);
});

test('it says when no log covers the window', async () => {
  expect((await explained({ [LOG]: [said(300, 'Cycle done')] })).notes).toEqual([
    "No log covers the spec's window, 10:00:00–10:00:40 UTC.",
  ]);
});

test('each citation is true, whatever the noise, the line ends and the size of the chunks', async () => {
  const noise = fc.array(
    fc.string({ unit: 'grapheme', maxLength: 60 }).map((text) => text.replace(/[\n\0]/g, '')),
    { maxLength: 20 },
  );
  const property = fc.asyncProperty(
    noise,
    fc.integer({ min: 1, max: 900 }),
    fc.constantFrom('\n', '\r\n'),
    async (junk, chunk, end) => {
      const lines = LATE.flatMap((line) => [...junk, line]);
      const { findings, timeline } = await explained({ [KUBELET]: lines.join(end) }, { chunk });
      expect(findings.map(({ kind, seconds }) => [kind, seconds])).toEqual([['late', 5]]);
      const cited = [...findings[0].lines, ...timeline].filter(({ file }) => file === KUBELET);
      for (const { line, text } of cited)
        for (const piece of text.split('…')) expect(lines[line - 1].replace(/\s+/g, ' ')).toContain(piece);
    },
  );
  await fc.assert(property, { seed: 14, numRuns: 30 });
});

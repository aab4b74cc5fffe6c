// How often `explain` finds something where nothing is wrong: each step of each passing spec is explained as if it had failed.
//
//   npx tsx bench/explain-passing-steps.ts [FOLDER] [--list]
//
// FOLDER holds cases with real runs of Ginkgo suites, gzipped or not, in failed/ and passed-N/. A spec's block in a build log
// is rewritten to fail in one step, and compared with the other runs in which that spec passed. It fails in two ways:
// at the moment when the step really ended, and after a wait of 10 s in which nothing more is logged. The second is
// harsher than life, since it also loses whatever the step would have logged a moment later.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { summarizePassingRun } from '../src/explain/compare/passing-run.js';
import { Budget, type RunFolder } from '../src/explain/folder.js';
import { explainRun } from '../src/explain/index.js';
import { plainText } from '../src/extract/clean-text.js';
import { timeIn } from '../src/extract/ginkgo/clues.js';
import { extractText } from '../src/extract/index.js';
import type { PassedTest } from '../src/model/explanation.js';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { list: { type: 'boolean' } } });
const [root = '../shared/corpus/diagnosis/envtest'] = positionals;
const DIVIDER = `${'-'.repeat(30)}\n`;
const WAIT = 10_000;

function folderOf(contents: Map<string, Buffer>): RunFolder {
  async function* bytesOf(name: string) {
    yield contents.get(name) as Buffer;
  }
  return {
    files: [...contents].map(([name, { length }]) => ({ name, size: length })),
    open: async (name) => bytesOf(name),
  };
}

function filesIn(folder: string): Map<string, Buffer> {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const bytesOf = (name: string) => (name.endsWith('.gz') ? gunzipSync : Buffer.from)(readFileSync(join(folder, name)));
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return new Map(files.map((name) => [name.replace(/\.gz$/, ''), bytesOf(name)]));
}

const stamp = (at: number) => new Date(at).toISOString().replace(/^\d\d(\d\d)-(\d\d)-(\d\d)T(.*)Z$/, '$2/$3/$1 $4');
const timeOf = (line: string) => timeIn(line.slice(-40)) ?? Date.parse(line.trim().split('\t')[0]);

/** The block as it would read had the spec failed in the step that begins at line `from`. */
function failedAt(lines: string[], from: number, cleanUp: number, waits: boolean): string {
  const isPast = (line: string) => /^ {2}(?:STEP:|<< Timeline)/.test(line) || timeOf(line) >= cleanUp;
  const to = lines.findIndex((line, index) => index > from && isPast(line));
  const [start, end] = [timeOf(lines[from]), Math.min(timeOf(lines[to]) || cleanUp, cleanUp)];
  const at = waits ? end + WAIT : end;
  const place = `${lines[2]} @ ${stamp(at)}`;
  const failure = [
    `  [FAILED] in [It] - ${place}`,
    '  << Timeline',
    '',
    `  [FAILED] Timed out after ${((at - start) / 1000).toFixed(3)}s.`,
  ];
  return [
    '• [FAILED] [1.000 seconds]',
    `[It] ${lines[1]}`,
    ...lines.slice(2, to),
    ...failure,
    `  In [It] at: ${place}\n`,
  ].join('\n');
}

const folders = readdirSync(root).flatMap((each) =>
  readdirSync(join(root, each)).flatMap((run) => (run.startsWith('passed-') ? join(root, each, run) : [])),
);
// Cases share their passing runs.
const runs = [...new Map(folders.map(filesIn).map((files) => [String(files.get('build-log.txt')), files]))].map(
  ([log, files]) => ({ blocks: plainText(log).split(DIVIDER), files }),
);
const failedRuns = readdirSync(root).map((each) => filesIn(join(root, each, 'failed')));
runs.push(
  ...failedRuns.map((files) => ({ blocks: plainText(String(files.get('build-log.txt'))).split(DIVIDER), files })),
);

const specs = [];
for (const { blocks, files } of runs) {
  const report = [...files].find(([name]) => /^artifacts\/.*\.json$/.test(name))?.[1];
  const reported = JSON.parse(String(report).trim() || '[]').flatMap((suite) => suite.SpecReports);
  for (const lines of blocks.filter((block) => /^• \[[\d.]+ seconds/.test(block)).map((block) => block.split('\n'))) {
    const known = reported.find(
      (spec) => spec.State === 'passed' && lines[2].endsWith(`:${spec.LeafNodeLocation.LineNumber}`),
    );
    if (!known) continue;
    const name = [...known.ContainerHierarchyTexts, known.LeafNodeText].join(' ');
    const cleanUp = Date.parse(
      known.SpecEvents.find(({ NodeType }) => /After|Cleanup/.test(NodeType))?.TimelineLocation.Time ?? known.EndTime,
    );
    const reading = {
      tests: [{ name, framework: 'ginkgo' as const }],
      writers: [],
      near: cleanUp,
      budget: new Budget(1e9),
    };
    const [summary] = (await summarizePassingRun(folderOf(files), reading)) as PassedTest[];
    specs.push({ name, lines, cleanUp, summary });
  }
}
const sizes = specs.map(({ summary }) => JSON.stringify(summary).length).sort((a, b) => a - b);
console.log(
  `${specs.length} passing specs. A summary has ${sizes[sizes.length >> 1]} bytes at the median, and ${sizes.at(-1)} at most.\n`,
);

console.log('| Baselines | Steps | With a finding | After a silent wait |\n| --: | --: | --: | --: |');
for (const wanted of [1, 2, 3]) {
  const found = [0, 0];
  let steps = 0;
  for (const spec of specs) {
    const others = specs.filter((other) => other !== spec && other.name === spec.name).slice(0, wanted);
    if (others.length < wanted) continue;
    const passing = others.map(({ summary }) => ({
      run: { job: '', build: '', bucket: '', path: '', pulls: [] },
      test: summary,
    }));
    for (const [from, line] of spec.lines.entries()) {
      if (!line.startsWith('  STEP:') || timeOf(line) >= spec.cleanUp) continue;
      steps++;
      for (const waits of [false, true]) {
        const log = `Running in parallel across 2 processes\n${DIVIDER}${failedAt(spec.lines, from, spec.cleanUp, waits)}${DIVIDER}`;
        const folder = folderOf(new Map([['build-log.txt', Buffer.from(log)]]));
        const options = { near: spec.cleanUp, budget: 1e9, baselines: async () => [passing] };
        const [{ findings, baselines }] = (await explainRun(extractText(log).failures, folder, options)).explanations;
        if (baselines?.some(({ isCompared }) => !isCompared)) throw new Error(`not compared: ${spec.name}, ${line}`);
        const claim = findings.find(({ kind }) => kind !== 'excerpt' && kind !== 'assertion');
        found[Number(waits)] += Number(Boolean(claim));
        if (claim && values.list)
          console.error(wanted, waits ? 'wait' : 'end', line.trim().slice(6, 50), '|', claim.text);
      }
    }
  }
  console.log(`| ${wanted} | ${steps} | ${found.join(' | ')} |`);
}

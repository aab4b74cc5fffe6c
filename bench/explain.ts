// Speed and memory of `flakehound explain` with five baselines, as a whole process, beside counting the same files' lines with readline.
//
//   npm run build && npx tsx bench/explain.ts [CORPUS]
//
// Two real failures are each made into six runs of 200 MB in all: a cluster's, whose bulk is in its kubelet's and controller's
// logs, and envtest's, whose bulk is in the build log. What is added comes first, as the work of earlier specs with other
// names, so no log can be left early. The cluster's failure has no passing run, so its baselines are copies in which it passes.
// The two take turns for five rounds; times are the fastest round's, memory the highest peak.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { plainText } from '../src/extract/clean-text.js';
import { bestOf, countLines, node, run } from './processes.js';

const [corpus = '../shared/corpus'] = process.argv.slice(2);
const BYTES_A_RUN = 200e6 / 6;
const GENERATED = /(?<=-)[bcdfghjklmnpqrstvwxz2456789]{5}\b|\b[\da-f]{8}(?=-[\da-f]{4}-|[\da-f]{56})/g;
const DIVIDER = /^\S*-{30}\S*\n/m;

type Files = Record<string, string>;

function filesIn(folder: string): Files {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const bytesOf = (name: string) => (name.endsWith('.gz') ? gunzipSync : Buffer.from)(readFileSync(join(folder, name)));
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name.replace(/\.gz$/, ''), String(bytesOf(name))]));
}

const earlier = (text: string) =>
  text
    .replace(GENERATED, (name) => [...name].reverse().join(''))
    .replace(/(?<=[T ])\d\d(?=:\d\d:\d\d)/g, (hour) => String(Number(hour) - 1).padStart(2, '0'));

function withClusterBulk(files: Files): Files {
  const logs = Object.keys(files).filter((name) => /(?:kubelet|-system_.*\/\d+)\.log$/.test(name));
  const repeats = Math.round(BYTES_A_RUN / logs.reduce((sum, name) => sum + files[name].length, 0)) - 1;
  return {
    ...files,
    ...Object.fromEntries(logs.map((name) => [name, earlier(files[name]).repeat(repeats) + files[name]])),
  };
}

function withOutputBulk(files: Files): Files {
  const [head, ...blocks] = files['build-log.txt'].split(DIVIDER);
  const divider = `${'-'.repeat(30)}\n`;
  const passed = earlier(
    blocks.filter((block) => /^• \[[\d.]+ seconds/.test(plainText(block))).join(divider) + divider,
  );
  const bulk = Array.from({ length: Math.round(BYTES_A_RUN / passed.length) }, (_, at) =>
    passed.replace(/(?<=^.*• \[.*\n)/gm, `Copy ${at} `),
  );
  return { ...files, 'build-log.txt': head + divider + bulk.join('') + blocks.join(divider) };
}

const cluster = filesIn(join(corpus, 'explain/kueue-multikueue-late'));
const clusterPassed = Object.fromEntries(
  Object.entries(cluster).map(([name, text]) => [
    name,
    plainText(text)
      .replace(/• \[FAILED\]/g, '•')
      .replace(/^.*(?:\[FAILED\]|In \[It\] at).*\n/gm, (line) => (name.endsWith('.json') ? line : ''))
      .replace(/"State": "failed"/g, '"State": "passed"'),
  ]),
);
const envtest = (name: string) => withOutputBulk(filesIn(join(corpus, 'diagnosis/envtest/slow-snapshot', name)));
const CASES: Record<string, () => Files[]> = {
  "A cluster's logs": () => [withClusterBulk(cluster), ...Array(5).fill(withClusterBulk(clusterPassed))],
  'The same without the bulk, which is the fixed cost': () => [cluster, ...Array(5).fill(clusterPassed)],
  "envtest's build log": () => ['failed', 'passed-1', 'passed-2', 'passed-1', 'passed-2', 'passed-1'].map(envtest),
};

console.log('| | MB | Seconds | readline | Ratio | Of CPU time | Peak RSS, MB | Baselines compared | First finding |');
console.log('| --- | --: | --: | --: | --: | --: | --: | --: | --- |');
for (const [title, make] of Object.entries(CASES)) {
  const root = mkdtempSync(join(tmpdir(), 'flakehound-bench-'));
  const logs = make().flatMap((files, number) =>
    Object.entries(files).flatMap(([name, text]) => {
      const path = join(root, String(number), name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
      return /\.(?:log|txt)$/.test(name) ? path : [];
    }),
  );
  const baselines = [1, 2, 3, 4, 5].flatMap((number) => ['--baseline', join(root, String(number))]);
  const rounds = [1, 2, 3, 4, 5].map(() => ({
    theirs: run(countLines, ...logs),
    ours: run([...node, 'dist/cli/main.js', 'explain', '--json'], join(root, '0'), ...baselines),
  }));
  const [ours, theirs] = [bestOf(rounds.map((each) => each.ours)), bestOf(rounds.map((each) => each.theirs))];
  const megabytes = logs.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6;
  const figures = [ours.wall, theirs.wall, ours.wall / theirs.wall, ours.cpu / theirs.cpu].map((each) =>
    each.toFixed(2),
  );
  const [failure] = JSON.parse(rounds[0].ours.stdout).failures;
  const compared = failure.baselines.filter(({ isCompared }) => isCompared).length;
  console.log(
    `| ${[title, megabytes.toFixed(0), ...figures, ours.peak.toFixed(0), compared, failure.findings[0]?.kind].join(' | ')} |`,
  );
  rmSync(root, { recursive: true });
}

// Speed and memory of `flakehound extract`, as whole processes, beside baselines that only walk the same file.
//
//   npm run build && npx tsx bench/extract.ts [FOLDER [CLI]]
//
// FOLDER holds build-log.txt.gz and junit.xml.gz of one large Ginkgo run. Each is repeated ten times, to about 200 MB.
// The log's baseline counts lines with Node's readline, and JUnit's counts test cases with Python's iterparse.
// Baseline and product take turns for three rounds; times are the fastest round's, memory the highest peak.
// The other rows are for memory, which should not depend on the size or the shape of a file.
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { bestOf, countLines, node, run } from './processes.js';

const [folder = '../shared/corpus/large', cli = 'dist/cli/main.js'] = process.argv.slice(2);
const ROUNDS = 3;
const MEGABYTE = 'x '.repeat(500_000);

const ITERPARSE = `import sys, time, xml.etree.ElementTree as tree
for _, element in tree.iterparse(sys.argv[1]):
    if element.tag == 'testcase': element.clear()
print(time.process_time(), 0, file=sys.stderr)`;

const flakehound = [...node, cli, 'extract', '--json'];

type Input = {
  name: string;
  parts: [before: string, repeated: string, times: number, after: string];
  baseline?: string[];
};

function measure({ name, parts: [before, repeated, times, after], baseline }: Input, file: string) {
  for (const text of [before, ...Array(times).fill(repeated), after]) appendFileSync(file, text);
  const rounds = Array.from({ length: baseline ? ROUNDS : 1 }, () => ({
    theirs: baseline && run(baseline, file),
    ours: run(flakehound, file),
  }));
  const ours = bestOf(rounds.map((round) => round.ours));
  const theirs = baseline && bestOf(rounds.flatMap((round) => round.theirs ?? []));
  const compared = (key: 'wall' | 'cpu') =>
    `${ours[key].toFixed(2)}${theirs ? ` / ${theirs[key].toFixed(2)} = **${(ours[key] / theirs[key]).toFixed(2)}**` : ''}`;
  const { failures } = JSON.parse(rounds[0].ours.stdout);
  const size = (statSync(file).size / 1e6).toFixed(0);
  console.log(
    `| ${name} | ${size} | ${compared('wall')} | ${compared('cpu')} | ${ours.peak.toFixed(0)} | ${failures.length} |`,
  );
  rmSync(file);
}

const [log, junit] = ['build-log.txt.gz', 'junit.xml.gz'].map((name) =>
  gunzipSync(readFileSync(join(folder, name))).toString(),
);
const [suiteStart, suiteEnd] = [junit.indexOf('<testsuite '), junit.lastIndexOf('</testsuites>')];
const suites = (times: number): Input['parts'] => [
  junit.slice(0, suiteStart),
  junit.slice(suiteStart, suiteEnd),
  times,
  '</testsuites>',
];
const inFailure = (open: string, close: string): Input['parts'] => [
  `<testsuite><testcase name="big"><failure${open}`,
  MEGABYTE,
  100,
  `${close}</failure></testcase></testsuite>`,
];

const inputs: Input[] = [
  { name: 'Log, against readline', parts: ['', log, 10, ''], baseline: countLines },
  { name: 'JUnit, against iterparse', parts: suites(10), baseline: ['python3', '-c', ITERPARSE] },
  { name: 'Empty file (start-up)', parts: ['', '', 0, ''] },
  { name: 'Log, once', parts: ['', log, 1, ''] },
  { name: 'Log, 30 times', parts: ['', log, 30, ''] },
  { name: 'JUnit, once', parts: suites(1) },
  { name: 'Log pasted as one line', parts: ['', log.replace(/\s+/g, ' '), 6, ''] },
  { name: 'One line', parts: ['--- FAIL: TestBig (0.00s)\n    big_test.go:1: ', MEGABYTE, 100, '\n'] },
  { name: 'One text node', parts: inFailure('>', '') },
  { name: 'One CDATA section', parts: inFailure('><![CDATA[', ']]>') },
  { name: 'One attribute', parts: inFailure(' message="', '">') },
];

const scratch = mkdtempSync(join(tmpdir(), 'flakehound-bench-'));
try {
  console.log('| Input | MB | Seconds (ours / baseline) | CPU seconds | Peak RSS, MB | Failures found |');
  console.log('| --- | --: | --: | --: | --: | --: |');
  for (const input of inputs) measure(input, join(scratch, 'input'));
} finally {
  rmSync(scratch, { recursive: true });
}

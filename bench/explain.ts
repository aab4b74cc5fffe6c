// Speed and memory of `flakehound explain`, as a whole process, beside counting the same files' lines with readline.
//
//   npm run build && npx tsx bench/explain.ts [FOLDER]
//
// FOLDER is a real failed run with kind's logs. Its kubelet's and controller's logs are repeated in place until they come
// to 20 MB and to 200 MB. The repeats have other generated names and ids, as if more specs had run meanwhile, and keep
// their times, so the share of lines within the failed spec's window stays as it is. The first row has no repeats.
// The two take turns for five rounds; times are the fastest round's, memory the highest peak. The second ratio is of what
// the repeats add to each, so it leaves out Node's start and the reading of the run's own results.
import { appendFileSync, chmodSync, cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bestOf, countLines, node, run } from './processes.js';

const [folder = '../shared/corpus/explain/kueue-multikueue-late'] = process.argv.slice(2);
const GENERATED = /(?<=-)[bcdfghjklmnpqrstvwxz2456789]{5}\b|\b[\da-f]{8}(?=-[\da-f]{4}-|[\da-f]{56})/g;
const sizeOf = (files: string[]) => files.reduce((sum, file) => sum + statSync(file).size, 0);

console.log(
  '| MB of logs | Seconds | readline | Ratio | Of the added time | Peak RSS, MB | First finding |\n| --: | --: | --: | --: | --: | --: | --- |',
);
let bare: { ours: number; theirs: number } | undefined;
for (const bytes of [0, 20e6, 200e6]) {
  const copy = mkdtempSync(join(tmpdir(), 'flakehound-bench-'));
  cpSync(folder, copy, { recursive: true });
  const all = readdirSync(copy, { recursive: true, encoding: 'utf8' }).map((name) => join(copy, name));
  for (const path of all) chmodSync(path, 0o700);
  const logs = all.filter((path) => /(?:kubelet|-system_.*\/\d+)\.log$/.test(path));
  const repeats = Math.round(bytes / sizeOf(logs));
  for (const log of logs) {
    const content = readFileSync(log, 'utf8').replace(GENERATED, (name) => [...name].reverse().join(''));
    for (let made = 1; made < repeats; made++) appendFileSync(log, content);
  }
  const rounds = [1, 2, 3, 4, 5].map(() => ({
    theirs: run(countLines, ...logs),
    ours: run([...node, 'dist/cli/main.js', 'explain', '--json'], copy),
  }));
  const [ours, theirs] = [bestOf(rounds.map((each) => each.ours)), bestOf(rounds.map((each) => each.theirs))];
  const figures = [ours.wall, theirs.wall, ours.wall / theirs.wall].map((figure) => figure.toFixed(2));
  figures.push(bare ? ((ours.wall - bare.ours) / (theirs.wall - bare.theirs)).toFixed(2) : '');
  bare ??= { ours: ours.wall, theirs: theirs.wall };
  const finding = JSON.parse(rounds[0].ours.stdout).failures[0].findings[0]?.kind;
  console.log(`| ${[(sizeOf(logs) / 1e6).toFixed(0), ...figures, ours.peak.toFixed(0), finding].join(' | ')} |`);
  rmSync(copy, { recursive: true });
}

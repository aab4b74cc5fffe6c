// The CPU time of `flakehound group`, start-up included, on generated failures: ten for each test name, with the
// noise of real ones (suffixes, addresses, lines, object dumps), one in twenty of them an error that tests share.
// The baseline is a process that only reads, parses and prints the same lines. Each figure is the best of three.
// Usage: npm run build && npx tsx bench/group.ts [dist/cli/main.js]
import { spawnSync } from 'node:child_process';
import { expected, notSuccess, REFUSED, testify, timedOut, webhookError } from '../test/group/messages.js';

const REPORT_USAGE = `data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))`;
const BASELINE = `const out = [];
for await (const line of (await import('node:readline')).createInterface({ input: process.stdin })) out.push(JSON.stringify({ group: JSON.parse(line).name }));
console.log(out.join('\\n'));`;

let state = 1;
function random(below: number) {
  state = (state * 48271) % 2147483647;
  return state % below;
}
const suffix = () => Array.from({ length: 5 }, () => 'bcdfghjklmnpqrstvwxz2456789'[random(27)]).join('');
const dump = () => `metadata:\n${Array.from({ length: 40 }, () => `  field: order-${suffix()}`).join('\n')}`;

const OWN = [
  () =>
    timedOut(
      expected(`<int>: ${random(3)}`, 'to equal', '<int>: 3'),
      5 + random(40),
      `test/util/util.go:${random(900)}`,
    ),
  () => timedOut(`Order did not ship\n${dump()}\n${notSuccess(`orders "o-${suffix()}" not found`)}`),
  () => notSuccess(`Operation cannot be fulfilled on orders "o-${suffix()}": the object has been modified`),
  () => testify(`Not equal: \nexpected: 3\nactual  : ${random(99)}`, `member m-${suffix()} is behind`),
  () =>
    `Mar ${1 + random(28)} 10:11:12.${random(999)}: timed out waiting for pod web-${suffix()} at 10.0.${random(255)}.4`,
];

function rows(count: number) {
  return Array.from({ length: count }, (_, id) => {
    const test = id % (count / 10);
    const shared = random(2)
      ? REFUSED
      : webhookError('morder', `dial tcp 10.0.0.${random(255)}:9443: connection refused`);
    return JSON.stringify({
      id,
      repo: 'example-org/widget',
      suite: `Shop Suite: kindest/node:v1.${30 + random(5)}.0`,
      name: `Shop when it is open should serve customer ${test}`,
      message: random(20) === 0 ? shared : OWN[test % OWN.length](),
      location: `test/e2e/shop_test.go:${test * 30 + random(4)}`,
    });
  }).join('\n');
}

function measure(args: string[], input: string) {
  const tries = [0, 1, 2].map(() => {
    const { stdout, stderr } = spawnSync(process.execPath, ['--import', REPORT_USAGE, ...args], {
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 30,
    });
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
    const groups = new Set(
      stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).group),
    ).size;
    return { seconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: Math.round(maxRSS / 1024), groups };
  });
  return tries.sort((a, b) => a.seconds - b.seconds)[0];
}

console.log('| Failures | Test names | Input | Groups | CPU | Peak memory | Baseline CPU |\n|-|-|-|-|-|-|-|');
for (const count of [20_000, 200_000]) {
  const input = rows(count);
  const { seconds, megabytes, groups } = measure([process.argv[2] ?? 'dist/cli/main.js', 'group'], input);
  const baseline = measure(['--input-type=module', '--eval', BASELINE], input);
  const cells = [
    count,
    count / 10,
    `${Math.round(input.length / 1e6)} MB`,
    groups,
    `${seconds.toFixed(2)} s`,
    `${megabytes} MB`,
    `${baseline.seconds.toFixed(2)} s`,
  ];
  console.log(`| ${cells.join(' | ')} |`);
}

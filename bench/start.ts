// What the commands cost to start: npm run build && npx tsx bench/start.ts [OTHER_BUILD/dist/cli/main.js]
//
// Each runs as a whole process, three times but for the demo, and the best counts. The baseline is Node with no program.
import { join } from 'node:path';
import { scratchFolder } from '../test/support/cli.js';
import { bestOf, node, run } from './processes.js';

const flakehound = [...node, process.argv[2] ?? 'dist/cli/main.js'];
const folder = scratchFolder();
delete process.env.DATABASE_URL;

function measure(label: string, command: string[], times = 3) {
  const runs = Array.from({ length: times }, (_, time) => {
    process.env.FLAKEHOUND_DATA = join(folder.path, String(time));
    return run(command);
  });
  const { wall, cpu, peak } = bestOf(runs);
  console.log(`| ${label} | ${wall.toFixed(2)} | ${cpu.toFixed(2)} | ${peak.toFixed(0)} |`);
}

console.log('| | Seconds | Of CPU | Peak MB |\n| --- | ---: | ---: | ---: |');
measure('Node', [...node, '-e', '0']);
measure('`--version`', [...flakehound, '--version']);
measure('A first start of the embedded database', [...flakehound, 'migrate']);
measure('A later start', [...flakehound, 'migrate']);
measure('`demo`', [...flakehound, 'demo', '--exit'], 1);
folder.remove();

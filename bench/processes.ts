// Runs a command as a whole process, and measures its time and peak memory.
import { spawnSync } from 'node:child_process';

// A child inherits its parent's peak in rusage, so on Linux the peak is read from /proc.
const REPORT_USAGE = `import fs from 'node:fs';
process.on('exit', () => {
  const usage = process.resourceUsage();
  const status = fs.existsSync('/proc/self/status') ? fs.readFileSync('/proc/self/status', 'utf8') : '';
  console.error((usage.userCPUTime + usage.systemCPUTime) / 1e6, /VmHWM:\\s+(\\d+)/.exec(status)?.[1] ?? usage.maxRSS);
});`;
const READLINE = `(async () => {
  let lines = 0;
  for (const file of process.argv.slice(1)) {
    const reader = require('node:readline').createInterface({ input: require('node:fs').createReadStream(file), crlfDelay: Infinity });
    await require('node:events').once(reader.on('line', () => lines++), 'close');
  }
})()`;

export const node = [process.execPath, '--import', `data:text/javascript,${encodeURIComponent(REPORT_USAGE)}`];
export const countLines = [...node, '-e', READLINE];

export function run([program, ...args]: string[], ...files: string[]) {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(program, [...args, ...files], { encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${program} failed on ${files[0]}: ${stderr}`);
  const [cpu, peakKib] = (stderr.trim().split('\n').at(-1) ?? '').split(' ').map(Number);
  return { wall: (performance.now() - began) / 1000, cpu, peak: peakKib / 1024, stdout };
}

export function bestOf(runs: ReturnType<typeof run>[]) {
  const all = (key: 'wall' | 'cpu' | 'peak') => runs.map((each) => each[key]);
  return { wall: Math.min(...all('wall')), cpu: Math.min(...all('cpu')), peak: Math.max(...all('peak')) };
}

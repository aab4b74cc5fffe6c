import type { BackfillProgress, LeftRun } from '../tasks/backfill.js';
import { inert } from './terminal.js';

const STAGES = { listing: 'Listing jobs', ingesting: 'Ingesting runs', judging: 'Judging repos' };
const BAR_WIDTH = 24;
const REDRAW_MS = { terminal: 100, log: 5000 };
const MAX_LISTED = 20;

function timeLeft({ done, total }: BackfillProgress, elapsedMs: number): string {
  if (done === 0 || elapsedMs < 2000) return '';
  const seconds = Math.ceil((elapsedMs / done / 1000) * (total - done));
  return `, about ${seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`} left`;
}

/** A bar that is redrawn in place on a terminal, and an occasional plain line anywhere else. */
export function progressBar(stream: NodeJS.WriteStream): {
  show: (progress: BackfillProgress) => void;
  tell: (notice: string) => void;
  clear: () => void;
} {
  let told = '';
  let stage: { name: string; began: number } | undefined;
  let drawnAt = Date.now();
  const clear = (): void => void (stream.isTTY && stream.write('\r\x1b[K'));
  function show(progress: BackfillProgress): void {
    const now = Date.now();
    if (stage?.name !== progress.stage) stage = { name: progress.stage, began: now };
    if (now - drawnAt < REDRAW_MS[stream.isTTY ? 'terminal' : 'log']) return;
    drawnAt = now;
    const figures = `${progress.done}/${progress.total}${timeLeft(progress, now - stage.began)}`;
    const bar = '█'.repeat(Math.round((BAR_WIDTH * progress.done) / progress.total)).padEnd(BAR_WIDTH, '░');
    const label = STAGES[progress.stage];
    stream.write(stream.isTTY ? `\r${label} ${bar} ${figures}\x1b[K` : `${label}: ${figures}\n`);
  }
  function tell(notice: string): void {
    if (notice === told) return;
    told = notice;
    clear();
    stream.write(`${inert(notice)}\n`);
  }
  return { show, tell, clear };
}

/** Failures first, since they are what needs a person. */
export function describeLeft(left: LeftRun[]): string[] {
  const lines = left
    .toSorted((a, b) => Number(b.failed) - Number(a.failed))
    .map(({ job, build, state, reason }) => inert(`${job} ${build} is ${state}: ${reason}`));
  return lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `… and ${lines.length - MAX_LISTED} more`] : lines;
}

import { relativeLocation } from '../location.js';

export type Frame = { function: string; location: string };

const FRAME_LOCATION = /^(\S{1,500}\.go:\d+)(?: \+0x[0-9a-f]+.{0,100})?$/;
const LIBRARY_FILE =
  /(?:^|\/src\/)(?:runtime|testing|reflect|sync|internal\/(?:runtime|sync))\/[\w/]+\.go:|onsi\/(?:ginkgo|gomega)|stretchr\/testify|\/util\/runtime\/runtime\.go:/;
const RACE_ACCESS = /^[ \t]{0,20}((?:Previous )?(?:atomic )?(?:read|write)) at 0x/gim;

/** Go's runtime and the test frameworks, where no failure has its cause. */
export function isLibraryFile(location: string): boolean {
  return LIBRARY_FILE.test(location);
}

/** The frames of a Go stack trace, innermost first. */
export function framesOf(trace: string): Frame[] {
  const lines = trace.split('\n').map((line) => line.trim());
  return lines.flatMap((line, index) => {
    const location = FRAME_LOCATION.exec(line)?.[1];
    const call =
      (lines[index - 1] ?? '')
        .slice(-500)
        .split(' ')
        .findLast((word) => /^[\w.-]+[./][^(]/.test(word)) ?? '';
    return location ? { function: call.replace(/\([^(*]*$/, ''), location } : [];
  });
}

/** A handler that panics again stands above the call that panicked first, and is passed over. */
export function firstOwnFrame(trace: string): Frame | undefined {
  const [opening = '', first = opening] = trace.split(/^[ \t]{0,20}goroutine \d+ /m, 2);
  const isOwn = ({ location }: Frame): boolean => !isLibraryFile(location);
  const frames = framesOf(first);
  const firstPanic = frames.findLastIndex(({ location }) => location.includes('runtime/panic.go:'));
  return (firstPanic < 0 ? undefined : frames.slice(firstPanic).find(isOwn)) ?? framesOf(trace).find(isOwn);
}

function describeFrame(frame: Frame | undefined): string {
  return frame ? ` in ${frame.function.split('/').at(-1)} (${relativeLocation(frame.location)})` : '';
}

/** The value and the place of a panic, without the addresses and goroutine ids that differ on every run. */
export function describePanic(report: string): string {
  const [opening = ''] = report.split(/^[ \t]{0,20}(?:goroutine \d+ |\[signal |runtime stack:)/m, 1);
  const lines = opening.trim().split('\n');
  const value = [...new Set(lines.map((line) => line.trim().replace(/ \[recovered[\w, ]{0,20}\]/, '')))].join('\n');
  return `${value}\n${describeFrame(firstOwnFrame(report)).trim()}`.trim();
}

/** The two accesses of a race detector's report. */
export function describeRace(report: string): string {
  const accesses = [...report.matchAll(RACE_ACCESS)].slice(0, 2);
  const lines = accesses.map((access) => access[1] + describeFrame(firstOwnFrame(report.slice(access.index))));
  return ['WARNING: DATA RACE', ...lines].join('\n');
}

import type { BaselineRun, Citation, Explanation, Finding, TimelineEntry } from '../model/explanation.js';
import type { RunAddress } from '../model/run.js';
import type { Instant } from '../model/time.js';

type Linked<Line> = Line & { url: string | null };

/** An explanation as `--json` and `/v1` give it: times as text, and each line with the address of its file. */
export type PresentedExplanation = Omit<Explanation, 'findings' | 'timeline' | 'window' | 'baselines'> & {
  baselines: BaselineRun[];
  findings: (Omit<Finding, 'lines'> & { lines: Linked<Citation>[] })[];
  timeline: Linked<Omit<TimelineEntry, 'time'> & { time: string }>[];
  window: { from: string; to: string } | null;
};

const iso = (at: Instant): string => new Date(at).toISOString();

/** The run that a line is from: the failed one, or a passing run of the same job and source. */
export function runOf<Run extends RunAddress>(failed: Run, { baselines }: Explanation, { baseline }: Citation): Run {
  return { ...failed, ...(baseline ? baselines?.[baseline - 1] : {}) };
}

export function presentExplanation<Run extends RunAddress>(
  explanation: Explanation,
  failed: Run,
  urlOf: (run: Run, file: string) => string | null,
): PresentedExplanation {
  const { findings, timeline, window, baselines = [] } = explanation;
  const linked = <Line extends Citation>(line: Line): Linked<Line> => ({
    ...line,
    url: urlOf(runOf(failed, explanation, line), line.file),
  });
  return {
    ...explanation,
    baselines,
    findings: findings.map((finding) => ({ ...finding, lines: finding.lines.map(linked) })),
    timeline: timeline.map((entry) => linked({ ...entry, time: iso(entry.time) })),
    window: window && { from: iso(window.from), to: iso(window.to) },
  };
}

/** A short name for a log: `kind-worker/kubelet.log`, or for a container's `web-5d4f8-x7k2p/app/0.log`. */
export function shortName(file: string): string {
  const [, pod, rest] = /\/pods\/[^/_]+_([^/_]+)_(?:[^/]+\/(?=.*\/))?(.+)$/.exec(file) ?? [];
  return pod
    ? `${pod}/${rest}`
    : file
        .replace(/^artifacts\//, '')
        .split('/')
        .slice(-2)
        .join('/');
}

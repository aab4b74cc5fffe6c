import type { ResultCollector } from '../collector.js';
import type { Line } from '../log/lines.js';
import { RUNNERS } from './index.js';
import { RunnerLines } from './lines.js';
import type { Runner } from './runner.js';

/** No heading or tally is longer, and the patterns may take time that grows with the square of a line. */
const LONGEST_MARK = 1200;

function anyOf(patterns: RegExp[]): RegExp {
  const sources = patterns.map(({ source }) => source.slice('^'.length).replace(/\(\?<\w+>/g, '(?:'));
  return new RegExp(`^(?:${sources.join('|')})`);
}

const OPENINGS = RUNNERS.map((runner) => ({
  runner,
  pattern: anyOf([...runner.signs.map(({ line }) => line), ...(runner.hint ? [runner.hint] : [])]),
}));
const ANY_OPENING = anyOf(OPENINGS.map(({ pattern }) => pattern));

/** The runner whose output this line can only be. */
export function runnerOf(text: string): Runner | undefined {
  if (text.length > LONGEST_MARK || !ANY_OPENING.test(text)) return undefined;
  return OPENINGS.find(({ pattern }) => pattern.test(text))?.runner;
}

/** The consoles of all the runners in the table. A task's lines go to the runner that last gave a sign in it. */
export class RunnerConsoles {
  private readonly seen = new Map<string, RunnerLines>();
  private readonly byTask = new Map<string | undefined, RunnerLines>();

  constructor(private readonly collector: ResultCollector) {}

  read(line: Line): void {
    let current = this.byTask.get(line.task);
    if (line.isLogEntry || line.text === '' || line.text.length > LONGEST_MARK) {
      current?.readText(line);
      return;
    }
    const runner = runnerOf(line.text);
    // One runner may quote another, as nextest does cargo's.
    if (runner && runner !== current?.runner && !current?.isNoise(line)) {
      current?.endText();
      const key = `${runner.name} ${line.task}`;
      current = this.seen.get(key) ?? new RunnerLines(runner, this.collector);
      this.seen.set(key, current);
      this.byTask.set(line.task, current);
    }
    current?.read(line, runner === current.runner);
  }

  /** The log has ended, or a step of it. */
  end(): void {
    for (const lines of this.seen.values()) lines.end();
    this.seen.clear();
    this.byTask.clear();
  }
}

import { detach } from '../clean-text.js';
import type { ResultCollector } from '../collector.js';
import { failureOf } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import type { RunnerOutput } from './kind.js';
import type { Line } from './lines.js';

const PLAN = /^1\.\.\d{1,7}$/;
const TAP_VERDICT =
  /^(not )?ok \d{1,7} (?:- )?(.{1,2000}?)(?: (?:# )?in (\d+)(ms|sec))?(?: # (skip|todo|timeout)\b.*)?$/i;
const PRETTY_VERDICT = /^([✓✗]) (.{1,2000}?)(?: \[(?:timeout: )?\d+s?\]| in \d+ms)?$/;
const PRETTY_TOTALS = /^(\d+) tests?, (\d+) failures?(?:, (\d+) skipped)?(?:, (\d+) timed out)?(?:, (\d+) not run)?/;
/** The calls that led to the failure, innermost first. */
const FRAME = /^\s*\(?(?:from function `.{1,200}' )?in (test )?file (.{1,500}), line (\d+)[,)]$/;
const MAX_TICKS = 5000;

/** `isSure`: other tools print such a line too, so without a plan only a trace of bats's proves it. */
type Report = {
  name: string;
  seconds: number | null;
  isTap: boolean;
  isSure: boolean;
  /** TAP 13 puts the report in a block of YAML instead of comments. */
  isInYaml?: boolean;
  location: string | null;
  text: TextEnds;
};

/** The console of bats: TAP, which it prints into a pipe, and the ticks and crosses that it draws on a terminal. */
export class BatsConsole implements RunnerOutput {
  /** How many tests the plan announced, and how many have had their verdict since. */
  private plan: { tests: number; ended: number } | null = null;
  private report: Report | null = null;
  private ticks: string[] = [];

  constructor(private readonly collector: ResultCollector) {}

  get isBusy(): boolean {
    return this.report !== null;
  }

  claim(line: Line): boolean {
    if (line.isLogEntry && !this.report) return false;
    if (this.report && this.readReport(this.report, line)) return this.report.isSure;
    this.endReport();
    const { text, indent } = line;
    if (!/^[on\d✓✗]/.test(text)) return false;
    if (indent > 0 || !PLAN.test(text)) return this.readTap(line) || this.readPretty(text);
    this.end();
    this.plan = { tests: Number(text.slice('1..'.length)), ended: 0 };
    return true;
  }

  end(): void {
    this.endReport();
    // Other producers of TAP put the plan last.
    if (this.plan?.ended && this.plan.ended < this.plan.tests) this.collector.addUnfinished('bats');
    this.plan = null;
  }

  private readTap({ text, indent }: Line): boolean {
    const [, not, name, time, unit, directive = ''] = TAP_VERDICT.exec(text) ?? [];
    if (name === undefined) return false;
    const isSure = this.plan !== null && indent === 0;
    if (this.plan && isSure) this.plan.ended += 1;
    const isSkipped = /skip|todo/i.test(directive);
    if (not && !isSkipped) {
      const seconds = time === undefined ? null : Number(time) / (unit === 'ms' ? 1000 : 1);
      this.report = { name, seconds, isTap: true, isSure, location: null, text: new TextEnds() };
    } else if (isSure) this.add(name, isSkipped ? 'skipped' : 'passed');
    return isSure;
  }

  private readPretty(text: string): boolean {
    const [, mark, name = ''] = PRETTY_VERDICT.exec(text) ?? [];
    if (mark === '✗')
      this.report = { name, seconds: null, isTap: false, isSure: false, location: null, text: new TextEnds() };
    else if (mark && this.ticks.push(detach(name)) > 2 * MAX_TICKS) this.ticks = this.ticks.slice(MAX_TICKS);
    const [, tests, ...others] = PRETTY_TOTALS.exec(text) ?? [];
    if (tests === undefined) return false;
    // Earlier ticks are another tool's, such as kind's.
    const passed = others.reduce((left, count) => left - Number(count ?? 0), Number(tests));
    for (const tick of this.ticks.splice(0).slice(passed > 0 ? -passed : Number.POSITIVE_INFINITY))
      this.add(tick, 'passed');
    return true;
  }

  private readReport(report: Report, { raw, text, indent }: Line): boolean {
    if (report.isTap && indent === 2 && (report.isInYaml || text === '---')) {
      report.isInYaml = text !== '...';
      return true;
    }
    const isComment = report.isTap && !report.isInYaml;
    if (isComment ? !text.startsWith('#') : indent < 2 || /^[✓✗-] /.test(text)) return false;
    const said = isComment ? text.replace(/^# ?/, '') : raw.slice(Math.min(indent, report.isTap ? 4 : 3));
    const [, inTest, file, number] = FRAME.exec(said) ?? [];
    if (file === undefined) report.text.append(`${said}\n`);
    // A helper such as `assert` is the same for every failure.
    else if (inTest || report.location === null) report.location = `${file}:${number}`;
    report.isSure ||= file !== undefined;
    return true;
  }

  private endReport(): void {
    const { report } = this;
    this.report = null;
    if (!report?.isSure) return;
    const failure = failureOf({
      message: report.text.toString(),
      location: report.location,
      durationSeconds: report.seconds,
    });
    this.collector.add({ name: report.name, suite: null, framework: 'other', status: 'failed', failure });
  }

  private add(name: string, status: 'passed' | 'skipped'): void {
    this.collector.add({ name, suite: null, framework: 'other', status });
  }
}

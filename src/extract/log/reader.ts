import type { Findings } from '../findings.js';
import { GoEvents } from '../go/events.js';
import { JobDiagnoser } from '../job/diagnoser.js';
import type { TextReader } from '../outcome.js';
import { TestConsole } from './console.js';
import { type Line, LineSplitter } from './lines.js';
import { OpenShiftConsole } from './openshift.js';
import { SpyglassPaste } from './spyglass.js';
import { TitleFinder } from './spyglass-title.js';

/** A build log or a paste, which may hold the output of several runners. Each line goes to the reader that claims it. */
export class LogReader implements TextReader {
  private readonly lines = new LineSplitter((line) => this.read(line));
  private readonly job = new JobDiagnoser();
  private readonly titles = new TitleFinder();
  private readonly tests: TestConsole;
  private readonly goEvents: GoEvents;
  private readonly openShift: OpenShiftConsole;
  private readonly spyglass: SpyglassPaste;

  constructor(private readonly findings: Findings) {
    this.tests = new TestConsole(findings);
    this.goEvents = new GoEvents(findings, (line) => this.job.read(line));
    this.openShift = new OpenShiftConsole(findings);
    this.spyglass = new SpyglassPaste(findings, this.titles, (failure) =>
      this.tests.ginkgo.holdFragment({ title: { name: '' }, failure, guess: this.titles.takeFromProse() }),
    );
  }

  write(text: string): void {
    this.lines.write(text);
  }

  end(): void {
    this.lines.end();

    this.goEvents.end();
    this.spyglass.end();
    this.tests.end();
    this.openShift.end();
    this.findings.diagnosis = this.job.diagnose(this.findings.outcomes);
  }

  private read(line: Line): void {
    if (!line.isLogEntry && this.goEvents.claim(line)) return;
    this.job.read(line);
    if (this.spyglass.claim(line) || this.openShift.claim(line)) return;
    if (!(line.text.startsWith('```') && this.tests.claimFence(line, () => this.titles.takeFromProse())))
      this.tests.read(line);
  }
}

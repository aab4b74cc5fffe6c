import type { ResultCollector } from '../collector.js';
import { GoEvents } from '../go/events.js';
import { BuildErrors } from '../job/build-errors.js';
import { Rank } from '../job/diagnosis.js';
import { FailedChecks } from '../job/failed-checks.js';
import { Steps } from '../job/steps.js';
import { RunnerConsoles } from '../runners/reader.js';
import { type Diagnosis, hasFailed, type TextReader } from '../test-result.js';
import { ActionsLog } from './actions.js';
import { BatsConsole } from './bats.js';
import { CiOperatorLog } from './ci-operator.js';
import { TestConsole } from './console.js';
import { SingleSpacer } from './double-spacing.js';
import type { RunnerOutput, StepFrame } from './kind.js';
import { type Line, LineSplitter, type Routine } from './lines.js';
import { OpenShiftConsole } from './openshift.js';
import { PytestConsole } from './pytest.js';
import { SpyglassPaste } from './spyglass.js';
import { TitleFinder } from './spyglass-title.js';
import { ToolPrefixes } from './tool-prefix.js';

/** The runners that do not fit the table in `runners/`, and the CI systems. */
const RUNNERS: (new (collector: ResultCollector) => RunnerOutput)[] = [OpenShiftConsole, PytestConsole, BatsConsole];
const FRAMES: (new (steps: Steps) => StepFrame)[] = [ActionsLog, CiOperatorLog];

/** A build log or a paste, which may hold the output of several runners. Each line goes to the reader that claims it. */
export class LogReader implements TextReader {
  private readonly spacer = new SingleSpacer((line) => this.read(line));
  private readonly prefixes = new ToolPrefixes(
    (line) => this.spacer.read(line),
    () => this.tests.go.isInsideTest,
  );
  private readonly lines = new LineSplitter(
    (line) => this.prefixes.read(line),
    (routine) => this.skim(routine),
  );
  private readonly steps = new Steps(() => this.endStep());
  private readonly frames = FRAMES.map((Frame) => new Frame(this.steps));
  private readonly builds = new BuildErrors();
  private readonly checks = new FailedChecks();
  private readonly titles = new TitleFinder();
  private readonly tests: TestConsole;
  private readonly goEvents: GoEvents;
  private readonly spyglass: SpyglassPaste;
  private readonly runners: RunnerOutput[];
  private readonly consoles: RunnerConsoles;
  private firstResultOfStep = 0;
  /** Null if they have had a line since they were asked. */
  private areOthersBusy: boolean | null = null;

  constructor(private readonly collector: ResultCollector) {
    this.tests = new TestConsole(collector);
    this.goEvents = new GoEvents(collector, (line) => this.readForErrors(line));
    this.spyglass = new SpyglassPaste(collector, this.titles, (failure) =>
      this.tests.ginkgo.holdFragment({ title: { name: '' }, failure, guess: this.titles.takeFromProse() }),
    );
    this.runners = RUNNERS.map((Runner) => new Runner(collector));
    this.consoles = new RunnerConsoles(collector);
  }

  write(text: string): void {
    this.lines.write(text);
  }

  end(): void {
    this.lines.end();
    this.prefixes.end();
    this.spacer.end();
    this.endRunners();
    const { results, ownErrors } = this.collector;
    const framed = this.frames.map((frame) => frame.diagnose(results)).find((found) => found !== undefined);
    const diagnosis = framed === undefined ? this.checks.orLater(this.steps.current.diagnose(results)) : framed;
    const isCutShort = diagnosis && diagnosis.rank >= Rank.aborted && /^(?:timeout|pod)$/.test(diagnosis.error.kind);
    const ofSteps = this.frames.map((frame) => frame.ownError?.());
    // Where the CI system shows steps, it says which of them failed the job.
    const ofCheck = framed === undefined && this.checks.first;
    for (const found of [this.builds.diagnose(), isCutShort && diagnosis, ...ofSteps, ofCheck])
      if (found) ownErrors.push(found);
    // A job that went well has got past whatever failed in it.
    if (framed === null || (framed === undefined && this.steps.current.hasSucceeded)) ownErrors.length = 0;
    this.collector.diagnosis = framed === null ? null : this.toldByRunner(diagnosis);
  }

  /** A runner that says what failed outside its tests knows better than the last line that reads like an error. */
  private toldByRunner(found: Diagnosis | null): Diagnosis | null {
    const told = this.collector.errorOutsideTests;
    if (!told || this.steps.current.hasSucceeded || (found && found.rank > told.rank)) return found;
    return { ...found, ...told };
  }

  private readForErrors(line: Line): void {
    this.steps.current.read(line);
    this.builds.read(line);
    this.checks.read(line);
  }

  private endStep(): boolean {
    this.endRunners();
    const results = this.collector.results.slice(this.firstResultOfStep);
    this.firstResultOfStep += results.length;
    return results.some(hasFailed);
  }

  private endRunners(): void {
    for (const reader of [this.goEvents, this.spyglass, this.tests, ...this.runners, this.consoles]) reader.end();
  }

  /** Nearly all of a large log is what Ginkgo's specs print, which few readers have any use for. See `OnLine`. */
  private read(line: Line): boolean {
    if (this.tests.ginkgo.isSpecOutput(line)) {
      this.areOthersBusy ??= [...this.frames, this.spyglass, ...this.runners].some(({ isBusy }) => isBusy);
      if (!this.areOthersBusy) {
        this.steps.current.read(line);
        this.tests.read(line);
        const { ginkgo, go } = this.tests;
        return ginkgo.maySkim && go.maySkim && this.steps.current.maySkim;
      }
    }
    this.areOthersBusy = null;
    this.offerToAll(line);
    return false;
  }

  private skim(routine: Routine): void {
    this.tests.ginkgo.skim(routine);
    this.tests.go.skim(routine);
    this.steps.current.skim(routine);
  }

  private offerToAll(framed: Line): void {
    let line = framed;
    for (const frame of this.frames) {
      const output = frame.unwrap(line);
      if (!output) return;
      line = output;
    }
    if (!line.isLogEntry && this.goEvents.claim(line)) return;
    this.readForErrors(line);
    if (this.spyglass.claim(line)) return;
    for (const runner of this.runners) if (runner.claim(line)) return;
    // What a Go test or a spec prints is its own output, and a long suite is spared the search for signs.
    if (!this.tests.go.isInsideTest) this.consoles.read(line);
    if (!(line.text.startsWith('```') && this.tests.claimFence(line, () => this.titles.takeFromProse())))
      this.tests.read(line);
  }
}
